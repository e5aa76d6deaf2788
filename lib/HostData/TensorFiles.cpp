//===- TensorFiles.cpp - Tensors in .npy, .npz and safetensors ------------===//

#include "tile/HostData/TensorFiles.h"

#include "Safetensors.h"
#include "Shards.h"

#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/Npz.h"

#include "llvm/Support/FileSystem.h"

using namespace tile;

namespace {
struct TypeOfArray {
  NpyType stored;
  ScalarType type;
  NumberKind kind = NumberKind::Plain;
};
} // namespace

static constexpr TypeOfArray kNpyTypes[] = {
    {{NpyType::Bool, 1}, ScalarType::I1},
    {{NpyType::Signed, 1}, ScalarType::I8},
    {{NpyType::Signed, 2}, ScalarType::I16},
    {{NpyType::Signed, 4}, ScalarType::I32},
    {{NpyType::Signed, 8}, ScalarType::I64},
    {{NpyType::Unsigned, 1}, ScalarType::I8, NumberKind::Unsigned},
    {{NpyType::Unsigned, 2}, ScalarType::I16, NumberKind::Unsigned},
    {{NpyType::Unsigned, 4}, ScalarType::I32, NumberKind::Unsigned},
    {{NpyType::Unsigned, 8}, ScalarType::I64, NumberKind::Unsigned},
    {{NpyType::BFloat, 2}, ScalarType::BF16},
    {{NpyType::Float, 2}, ScalarType::F16},
    {{NpyType::Float, 4}, ScalarType::F32},
    {{NpyType::Float, 8}, ScalarType::F64},
    {{NpyType::Complex, 8}, ScalarType::F32, NumberKind::Complex},
    {{NpyType::Complex, 16}, ScalarType::F64, NumberKind::Complex}};

/// `origin` names the array in an error.
static llvm::Expected<HostTensor> toTensor(llvm::Expected<NpyArray> array,
                                           const llvm::Twine &origin) {
  if (!array)
    return array.takeError();
  auto &[stored, shape] = array->header;
  for (auto [npyType, type, kind] : kNpyTypes) {
    if (npyType != stored)
      continue;
    if (kind == NumberKind::Complex)
      shape.push_back(2);
    return HostTensor::own(type, shape, std::move(array->data), kind);
  }
  return makeError("{0}: the type {1} is not supported", origin.str(),
                   stored.getName());
}

llvm::Expected<HostTensor> tile::readTensor(StringRef path) {
  return toTensor(readNpy(path), path);
}

llvm::Error tile::writeTensor(StringRef path, const HostTensor &tensor) {
  ArrayRef<int64_t> shape = getShapeOfNumbers(tensor.shape, tensor.kind);
  for (auto [npyType, type, kind] : kNpyTypes) {
    if (type != tensor.type || kind != tensor.kind || type == ScalarType::BF16)
      continue;
    return writeNpy(path, {npyType, {shape.begin(), shape.end()}},
                    {reinterpret_cast<const char *>(tensor.bytes.data()),
                     tensor.bytes.size()});
  }
  return writeTensor(path, llvm::cantFail(convertTensor(tensor, ScalarType::F32,
                                                        tensor.kind)));
}

namespace {

class NpzArchive : public TensorArchive {
public:
  explicit NpzArchive(NpzReader reader) : reader(std::move(reader)) {}

  std::vector<std::string> getNames() const override {
    return reader.getNames();
  }
  bool contains(StringRef name) const override { return reader.contains(name); }
  llvm::Expected<HostTensor> read(StringRef name) override {
    return toTensor(reader.read(name, kMostHostBytes),
                    reader.getPath() + ": '" + name + "'");
  }

private:
  NpzReader reader;
};

} // namespace

using Archive = std::unique_ptr<TensorArchive>;
using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

static llvm::Error refusePickle(StringRef path) {
  return makeError(
      "{0}: this is a pickle, as torch.save writes it, which only Python can "
      "read; save the weights with safetensors.torch.save_file or numpy.savez",
      path);
}

static llvm::Expected<Archive> openZip(Buffer file) {
  llvm::Expected<NpzReader> reader = NpzReader::open(std::move(file));
  if (!reader)
    return reader.takeError();
  ArrayRef<std::string> others = reader->getOtherMembers();
  if (!reader->getNames().empty() || others.empty())
    return std::make_unique<NpzArchive>(std::move(*reader));
  if (llvm::any_of(others,
                   [](StringRef name) { return name.ends_with("/data.pkl"); }))
    return refusePickle(reader->getPath());
  return makeError("{0}: this ZIP archive holds no .npy file",
                   reader->getPath());
}

static llvm::Expected<Archive> openSingleFile(Buffer file) {
  // PyTorch's older format starts by pickling this number.
  constexpr llvm::StringLiteral kTorchMagic =
      "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19";

  StringRef start = file->getBuffer().take_front(32);
  // A ZIP archive starts with a member or, if it has none, with its end.
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6"))
    return openZip(std::move(file));
  if (start.contains(kTorchMagic))
    return refusePickle(file->getBufferIdentifier());
  return openSafetensors(std::move(file));
}

llvm::Expected<Archive> TensorArchive::open(StringRef path) {
  std::string name = path.str();
  if (path != "-" && llvm::sys::fs::is_directory(path))
    if (llvm::Error error = findCheckpoint(path).moveInto(name))
      return error;
  llvm::Expected<Buffer> file = readFile(name);
  if (!file)
    return file.takeError();
  if (isShardIndex(**file))
    return openShards(**file, openSingleFile);
  return openSingleFile(std::move(*file));
}
