//===- Safetensors.cpp - Reads safetensors files --------------------------===//
//
// A file is a 64-bit length, a JSON header of that length, and the elements.
//
//===----------------------------------------------------------------------===//

#include "Safetensors.h"

#include "tile/Support/Error.h"
#include "tile/Support/Json.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"

using namespace tile;

/// Enough for 100,000 tensors. Parsed, a header takes many times its size.
constexpr uint64_t kMostHeaderBytes = 16 << 20;

static std::optional<ScalarType> getScalarType(StringRef dtype) {
  using enum ScalarType;
  static constexpr std::pair<StringRef, ScalarType> kTypes[] = {
      {"BOOL", I1},          {"I8", I8},          {"U8", I8},
      {"I16", I16},          {"U16", I16},        {"I32", I32},
      {"U32", I32},          {"I64", I64},        {"U64", I64},
      {"F16", F16},          {"F32", F32},        {"BF16", BF16},
      {"F64", F64},          {"C64", F32},        {"F8_E4M3FNUZ", F8},
      {"F8_E4M3", F8E4M3FN}, {"F8_E5M2", F8E5M2}, {"F8_E5M2FNUZ", F8E5M2FNUZ}};
  for (auto [name, type] : kTypes)
    if (name == dtype)
      return type;
  return std::nullopt;
}

/// The bytes of F8_E8M0, which no model's tensor has, as F32.
static HostTensor widenScales(const HostTensor &codes) {
  std::array<float, 256> table;
  for (auto [code, value] : llvm::enumerate(table))
    value = llvm::APFloat(llvm::APFloat::Float8E8M0FNU(), llvm::APInt(8, code))
                .convertToDouble();
  std::vector<float> values(codes.bytes.size());
  llvm::transform(codes.bytes, values.begin(),
                  [&](uint8_t code) { return table[code]; });
  return HostTensor::own(ScalarType::F32, codes.shape, std::move(values));
}

static NumberKind getNumberKind(StringRef dtype) {
  if (dtype.starts_with('C'))
    return NumberKind::Complex;
  return dtype.starts_with('U') ? NumberKind::Unsigned : NumberKind::Plain;
}

/// Replaces the header's metadata by the tied weights that they name. Such a
/// weight is saved once, and each of its other names maps to that one.
static void addTiedWeights(Json &header) {
  Json metadata = std::move(header["__metadata__"]);
  header.erase("__metadata__");
  if (!metadata.is_object())
    return;
  for (const auto &[name, saved] : metadata.items())
    if (saved.is_string() && header.contains(saved.get<std::string>()))
      header.emplace(name, saved);
}

namespace {

class Safetensors : public TensorArchive {
public:
  Safetensors(std::shared_ptr<llvm::MemoryBuffer> file, Json header,
              StringRef data)
      : file(std::move(file)), header(std::move(header)), data(data) {}

  std::vector<std::string> getNames() const override {
    std::vector<std::string> names;
    for (const auto &entry : header.items())
      names.push_back(entry.key());
    return names;
  }

  bool contains(StringRef name) const override { return header.contains(name); }

  llvm::Expected<HostTensor> read(StringRef name) override {
    std::string context =
        (file->getBufferIdentifier() + ": '" + name + "'").str();
    auto tensor = decodeJson(header, [&](const Json &) {
      const Json &entry = getRequired(header, name);
      return decode(entry.is_string() ? getRequired(header, *getText(entry))
                                      : entry);
    });
    if (!tensor)
      return addContext(tensor.takeError(), context);
    return tensor;
  }

private:
  llvm::Expected<HostTensor> decode(const Json &entry) const {
    auto dtype = getRequired(entry, "dtype").get<std::string>();
    bool isScale = dtype == "F8_E8M0";
    std::optional<ScalarType> type =
        isScale ? ScalarType::I8 : getScalarType(dtype);
    if (!type)
      return makeError("the type {0} is not supported", dtype);
    HostTensor tensor{*type, {}, {}, file, getNumberKind(dtype)};
    auto shape = getRequired(entry, "shape").get<std::vector<uint64_t>>();
    if (tensor.kind == NumberKind::Complex)
      shape.push_back(2);
    uint64_t bytes = getByteSize(*type);
    for (uint64_t extent : shape) {
      bytes = llvm::SaturatingMultiply(bytes, extent);
      tensor.shape.push_back(extent);
    }
    auto [begin, end] =
        getRequired(entry, "data_offsets").get<std::pair<uint64_t, uint64_t>>();
    if (begin > end || end - begin != bytes)
      return makeError("its offsets do not match its shape");
    if (end > data.size())
      return makeError("the file is truncated");
    tensor.bytes = {data.bytes_begin() + begin, bytes};
    return isScale ? widenScales(tensor) : tensor;
  }

  std::shared_ptr<llvm::MemoryBuffer> file;
  /// For each name, a tensor's entry, or the name that it is tied to.
  Json header;
  StringRef data;
};

} // namespace

llvm::Expected<std::unique_ptr<TensorArchive>>
tile::openSafetensors(std::unique_ptr<llvm::MemoryBuffer> file) {
  StringRef bytes = file->getBuffer(), path = file->getBufferIdentifier();
  uint64_t length = bytes.size() < sizeof(uint64_t)
                        ? 0
                        : llvm::support::endian::read64le(bytes.data());
  bytes = bytes.substr(sizeof(uint64_t));
  Json header;
  if (length <= bytes.size() && length > kMostHeaderBytes)
    return makeError("{0}: its header has {1} bytes, and the limit is {2}",
                     path, length, kMostHeaderBytes);
  if (length <= bytes.size())
    header = llvm::expectedToOptional(
                 parseJson(bytes.take_front(length).rtrim('\0')))
                 .value_or(Json());
  if (!header.is_object())
    return makeError("{0}: neither a safetensors file nor an .npz archive",
                     path);
  addTiedWeights(header);
  return std::make_unique<Safetensors>(std::move(file), std::move(header),
                                       bytes.drop_front(length));
}
