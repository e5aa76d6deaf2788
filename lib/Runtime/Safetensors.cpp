//===- Safetensors.cpp - Reads safetensors files --------------------------===//
//
// A file is a 64-bit length, a JSON header of that length, and the elements.
//
//===----------------------------------------------------------------------===//

#include "Safetensors.h"

#include "tile/Support/Error.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBuffer.h"

#include <nlohmann/json.hpp>

using namespace tile;

/// The format's own limit.
constexpr uint64_t kMostHeaderBytes = 100'000'000;

static std::optional<ScalarType> getScalarType(StringRef dtype) {
  using enum ScalarType;
  static constexpr std::pair<StringRef, ScalarType> kTypes[] = {
      {"BOOL", I1}, {"I8", I8},         {"U8", I8},   {"I16", I16},
      {"U16", I16}, {"I32", I32},       {"U32", I32}, {"I64", I64},
      {"U64", I64}, {"F16", F16},       {"F32", F32}, {"BF16", BF16},
      {"F64", F64}, {"F8_E4M3FNUZ", F8}};
  for (auto [name, type] : kTypes)
    if (name == dtype)
      return type;
  return std::nullopt;
}

namespace {

class Safetensors : public TensorArchive {
public:
  Safetensors(std::shared_ptr<llvm::MemoryBuffer> file, nlohmann::json header,
              StringRef data)
      : file(std::move(file)), header(std::move(header)), data(data) {}

  bool contains(StringRef name) const override {
    return header.contains(name.str());
  }

  llvm::Expected<HostTensor> read(StringRef name) override {
    std::string context =
        (file->getBufferIdentifier() + ": '" + name + "'").str();
    try {
      llvm::Expected<HostTensor> tensor = decode(header.at(name.str()));
      if (!tensor)
        return addContext(tensor.takeError(), context);
      return tensor;
    } catch (const nlohmann::json::exception &exception) {
      return makeError("{0}: {1}", context, exception.what());
    }
  }

private:
  llvm::Expected<HostTensor> decode(const nlohmann::json &entry) const {
    auto dtype = entry.at("dtype").get<std::string>();
    std::optional<ScalarType> type = getScalarType(dtype);
    if (!type)
      return makeError("the type {0} is not supported", dtype);
    HostTensor tensor{*type, {}, {}, file, dtype.starts_with('U')};
    uint64_t bytes = getByteSize(*type);
    for (uint64_t extent : entry.at("shape").get<std::vector<uint64_t>>()) {
      bytes = llvm::SaturatingMultiply(bytes, extent);
      tensor.shape.push_back(extent);
    }
    auto [begin, end] =
        entry.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
    if (begin > end || end - begin != bytes)
      return makeError("its offsets do not match its shape");
    if (end > data.size())
      return makeError("the file is truncated");
    tensor.bytes = {data.bytes_begin() + begin, bytes};
    return tensor;
  }

  std::shared_ptr<llvm::MemoryBuffer> file;
  nlohmann::json header;
  StringRef data;
};

} // namespace

llvm::Expected<std::unique_ptr<TensorArchive>>
tile::openSafetensors(StringRef path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file)
    return makeError("{0}: {1}", path, file.getError().message());
  StringRef bytes = (*file)->getBuffer();
  uint64_t length = bytes.size() < sizeof(uint64_t)
                        ? 0
                        : llvm::support::endian::read64le(bytes.data());
  bytes = bytes.substr(sizeof(uint64_t));
  nlohmann::json header;
  if (length <= std::min<uint64_t>(bytes.size(), kMostHeaderBytes))
    header = nlohmann::json::parse(bytes.begin(), bytes.begin() + length,
                                   nullptr, /*allow_exceptions=*/false);
  if (!header.is_object())
    return makeError("{0}: not a safetensors file, nor named .npz", path);
  return std::make_unique<Safetensors>(std::move(*file), std::move(header),
                                       bytes.drop_front(length));
}
