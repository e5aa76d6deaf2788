//===- TensorFiles.cpp - Tensors in .npy, .npz and safetensors ------------===//

#include "tile/HostData/TensorFiles.h"

#include "Safetensors.h"

#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/Npz.h"

using namespace tile;

static constexpr std::pair<ScalarType, NpyType> kNpyTypes[] = {
    {ScalarType::I1, {NpyType::Bool, 1}},
    {ScalarType::I8, {NpyType::Signed, 1}},
    {ScalarType::I16, {NpyType::Signed, 2}},
    {ScalarType::I32, {NpyType::Signed, 4}},
    {ScalarType::I64, {NpyType::Signed, 8}},
    {ScalarType::F16, {NpyType::Float, 2}},
    {ScalarType::F32, {NpyType::Float, 4}},
    {ScalarType::F64, {NpyType::Float, 8}}};

/// `origin` names the array in an error.
static llvm::Expected<HostTensor> toTensor(llvm::Expected<NpyArray> array,
                                           const llvm::Twine &origin) {
  if (!array)
    return array.takeError();
  NpyType stored = array->header.type;
  bool isUnsigned = stored.kind == NpyType::Unsigned;
  NpyType sought{isUnsigned ? NpyType::Signed : stored.kind, stored.bytes};
  for (auto [type, npyType] : kNpyTypes) {
    if (npyType != sought)
      continue;
    HostTensor tensor =
        HostTensor::own(type, array->header.shape, std::move(array->data));
    tensor.isUnsigned = isUnsigned;
    return tensor;
  }
  return makeError("{0}: the type {1} is not supported", origin.str(),
                   stored.getName());
}

llvm::Expected<HostTensor> tile::readTensor(StringRef path) {
  return toTensor(readNpy(path), path);
}

llvm::Error tile::writeTensor(StringRef path, const HostTensor &tensor) {
  for (auto [type, npyType] : kNpyTypes) {
    if (type != tensor.type)
      continue;
    if (tensor.isUnsigned)
      npyType.kind = NpyType::Unsigned;
    return writeNpy(path, {npyType, {tensor.shape.begin(), tensor.shape.end()}},
                    {reinterpret_cast<const char *>(tensor.bytes.data()),
                     tensor.bytes.size()});
  }
  return writeTensor(path,
                     llvm::cantFail(convertTensor(tensor, ScalarType::F32)));
}

namespace {

class NpzArchive : public TensorArchive {
public:
  explicit NpzArchive(NpzReader reader) : reader(std::move(reader)) {}

  bool contains(StringRef name) const override { return reader.contains(name); }
  llvm::Expected<HostTensor> read(StringRef name) override {
    return toTensor(reader.read(name, kMostHostBytes),
                    reader.getPath() + ": '" + name + "'");
  }

private:
  NpzReader reader;
};

} // namespace

llvm::Expected<std::unique_ptr<TensorArchive>>
TensorArchive::open(StringRef path) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  // A ZIP archive starts with a member or, if it has none, with its end.
  StringRef start = (*file)->getBuffer().take_front(4);
  if (start != "PK\3\4" && start != "PK\5\6")
    return openSafetensors(std::move(*file));
  llvm::Expected<NpzReader> reader = NpzReader::open(std::move(*file));
  if (!reader)
    return reader.takeError();
  return std::make_unique<NpzArchive>(std::move(*reader));
}
