//===- Npy.cpp - NumPy's .npy array format --------------------------------===//

#include "tile/Support/Npy.h"

#include "tile/Support/Error.h"
#include "tile/Support/File.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

using namespace tile;

static_assert(std::endian::native == std::endian::little);

constexpr llvm::StringLiteral magic = "\x93NUMPY";
constexpr size_t maxRank = 64;
constexpr uint32_t maxHeaderBytes = 1 << 16;

std::string NpyType::getName() const {
  if (kind == Bool)
    return "bool";
  const char *stem = kind == Signed     ? "int"
                     : kind == Unsigned ? "uint"
                     : kind == Float    ? "float"
                     : kind == BFloat   ? "bfloat"
                                        : "complex";
  return stem + std::to_string(8 * bytes);
}

int64_t NpyHeader::getNumElements() const { return llvm::product_of(shape); }

std::string NpyHeader::describe() const {
  return llvm::formatv("{0}[{1}]", type.getName(), llvm::iterator_range(shape));
}

std::string NpyHeader::encode() const {
  std::string table = llvm::formatv(
      "{{'descr': '{0}{1}{2}', 'fortran_order': False, 'shape': ({3}{4}), }",
      type.bytes == 1 ? '|' : '<', static_cast<char>(type.kind), type.bytes,
      llvm::iterator_range(shape), shape.size() == 1 ? "," : "");
  char versionAndLength[4] = {1, 0};
  size_t before = magic.size() + sizeof(versionAndLength);
  table.resize(llvm::alignTo(before + table.size() + 1, 64) - before, ' ');
  table.back() = '\n';
  llvm::support::endian::write16le(versionAndLength + 2, table.size());
  return magic.str() + std::string(versionAndLength, 4) + table;
}

namespace {

/// A header with the storage details that decoding removes.
struct StoredHeader : NpyHeader {
  bool bigEndian = false;
  bool fortranOrder = false;
};

/// Parses the Python dictionary literal that describes an array.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  llvm::Expected<StoredHeader> parse() {
    std::optional<StringRef> descriptor;
    bool hasShape = false;
    if (!consume("{"))
      return malformed();
    while (!consume("}")) {
      std::optional<StringRef> key = parseString();
      if (!key || !consume(":"))
        return malformed();
      if (*key == "descr") {
        descriptor = parseString();
        if (!descriptor)
          return makeError("arrays of records are not supported");
      } else if (*key == "fortran_order") {
        header.fortranOrder = consume("True");
        if (!header.fortranOrder && !consume("False"))
          return malformed();
      } else if (*key == "shape" && !hasShape && parseShape()) {
        hasShape = true;
      } else {
        return malformed();
      }
      consume(",");
    }
    if (!descriptor || !hasShape)
      return malformed();
    if (!parseType(*descriptor))
      return makeError("dtype '{0}' is not supported: only booleans, and "
                       "integers, floats and complex numbers with parts of up "
                       "to 64 bits, are",
                       *descriptor);
    return header;
  }

private:
  static llvm::Error malformed() {
    return makeError("the .npy header is malformed");
  }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  std::optional<StringRef> parseString() {
    for (StringRef quote : {"'", "\""}) {
      if (!consume(quote))
        continue;
      auto [text, after] = rest.split(quote);
      rest = after;
      return text;
    }
    return std::nullopt;
  }

  bool parseShape() {
    if (!consume("("))
      return false;
    while (!consume(")")) {
      int64_t extent = 0;
      if (rest.consumeInteger(10, extent) || extent < 0 ||
          header.shape.size() == maxRank)
        return false;
      header.shape.push_back(extent);
      consume("L");
      consume(",");
    }
    return true;
  }

  bool parseType(StringRef text) {
    header.bigEndian = text.starts_with(">");
    text = text.ltrim("<>|=");
    unsigned bytes = 0;
    if (text.empty() || text.drop_front().getAsInteger(10, bytes))
      return false;
    header.type = {static_cast<NpyType::Kind>(text.front()), bytes};
    switch (header.type.kind) {
    case NpyType::Bool:
      return bytes == 1;
    case NpyType::Signed:
    case NpyType::Unsigned:
      return llvm::is_contained({1U, 2U, 4U, 8U}, bytes);
    case NpyType::Float:
      return llvm::is_contained({2U, 4U, 8U}, bytes);
    case NpyType::Complex:
      return bytes == 8 || bytes == 16;
    case NpyType::BFloat:
      return bytes == 2;
    }
    return false;
  }

  StringRef rest;
  StoredHeader header;
};

} // namespace

static bool hasRepresentableSize(const NpyHeader &header) {
  int64_t bytes = header.type.bytes;
  return llvm::none_of(header.shape, [&](int64_t extent) {
    return llvm::MulOverflow(bytes, std::max<int64_t>(extent, 1), bytes);
  });
}

static void swapBytes(NpyType type, MutableArrayRef<char> bytes) {
  size_t width = type.kind == NpyType::Complex ? type.bytes / 2 : type.bytes;
  for (char *it = bytes.begin(); it != bytes.end(); it += width)
    std::reverse(it, it + width);
}

static void convertToCOrder(NpyArray &array) {
  ArrayRef<int64_t> shape = array.header.shape;
  size_t width = array.header.type.bytes;
  SmallVector<int64_t> index(shape.size(), 0), strides;
  int64_t stride = width;
  for (int64_t extent : shape)
    strides.push_back(std::exchange(stride, stride * extent));

  std::vector<char> ordered(array.data.size());
  int64_t source = 0;
  for (size_t target = 0; target < ordered.size(); target += width) {
    std::memcpy(&ordered[target], &array.data[source], width);
    for (size_t axis = shape.size(); axis-- > 0;) {
      source += strides[axis];
      if (++index[axis] < shape[axis])
        break;
      source -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  array.data = std::move(ordered);
}

static llvm::Expected<StoredHeader> readHeader(uint64_t size, ByteSource read) {
  auto take = [&](MutableArrayRef<char> bytes) -> llvm::Error {
    if (bytes.size() > size)
      return makeError("not an .npy file, or cut short in its header");
    size -= bytes.size();
    return read(bytes);
  };
  char start[8];
  if (llvm::Error error = take(start))
    return error;
  if (StringRef(start, magic.size()) != magic)
    return makeError("not an .npy file");
  int version = static_cast<unsigned char>(start[magic.size()]);
  if (version < 1 || version > 3)
    return makeError(".npy version {0} is not supported", version);

  char length[4] = {};
  if (llvm::Error error = take({length, version == 1 ? 2U : 4U}))
    return error;
  uint32_t headerBytes = llvm::support::endian::read32le(length);
  if (headerBytes > maxHeaderBytes)
    return makeError("the .npy header is longer than {0} bytes",
                     maxHeaderBytes);
  std::string text(headerBytes, ' ');
  if (llvm::Error error = take({text.data(), text.size()}))
    return error;
  llvm::Expected<StoredHeader> header = HeaderParser(text).parse();
  if (!header)
    return header.takeError();
  if (!hasRepresentableSize(*header) ||
      static_cast<uint64_t>(header->getNumBytes()) != size)
    return makeError("{0} bytes of data do not make an array of {1}", size,
                     header->describe());
  return header;
}

static llvm::Expected<NpyArray> readElements(const StoredHeader &header,
                                             ByteSource read) {
  NpyArray array{{header.type, header.shape},
                 std::vector<char>(header.getNumBytes())};
  if (llvm::Error error = read(array.data))
    return error;
  if (header.bigEndian)
    swapBytes(header.type, array.data);
  if (header.fortranOrder)
    convertToCOrder(array);
  return array;
}

llvm::Expected<NpyArray> tile::decodeNpy(uint64_t size, ByteSource read) {
  llvm::Expected<StoredHeader> header = readHeader(size, read);
  return header ? readElements(*header, read) : header.takeError();
}

llvm::Error tile::decodeNpy(uint64_t size, ByteSource read,
                            NpyConsumer consumer) {
  llvm::Expected<StoredHeader> header = readHeader(size, read);
  llvm::Expected<int64_t> step =
      header ? consumer.begin(*header) : header.takeError();
  if (!step)
    return step.takeError();
  int64_t count = header->getNumElements(), width = header->type.bytes;
  bool isHeldWhole = header->fortranOrder;
  NpyArray held;
  if (!isHeldWhole)
    held.data.resize(std::min(*step, count) * width);
  else if (llvm::Error error = readElements(*header, read).moveInto(held))
    return error;

  for (int64_t first = 0; first < count; first += *step) {
    auto part = MutableArrayRef(held.data).slice(
        isHeldWhole ? first * width : 0,
        std::min(*step, count - first) * width);
    if (!isHeldWhole) {
      if (llvm::Error error = read(part))
        return error;
      if (header->bigEndian)
        swapBytes(header->type, part);
    }
    consumer.consume(first, part);
  }
  return llvm::Error::success();
}

static auto readFrom(StringRef &bytes) {
  return [&bytes](MutableArrayRef<char> target) -> llvm::Error {
    llvm::copy(bytes.take_front(target.size()), target.begin());
    bytes = bytes.drop_front(target.size());
    return llvm::Error::success();
  };
}

llvm::Expected<NpyArray> tile::decodeNpy(StringRef bytes) {
  return decodeNpy(bytes.size(), readFrom(bytes));
}

llvm::Error tile::decodeNpy(StringRef bytes, NpyConsumer consumer) {
  return decodeNpy(bytes.size(), readFrom(bytes), consumer);
}

llvm::Expected<NpyArray> tile::readNpy(StringRef path) {
  return parseFile<NpyArray>(path, decodeNpy);
}

llvm::Error tile::writeNpy(StringRef path, const NpyHeader &header,
                           ArrayRef<char> data) {
  assert(header.getNumBytes() == static_cast<int64_t>(data.size()));
  return writeFile(path, [&](llvm::raw_ostream &stream) {
    stream << header.encode() << StringRef(data.data(), data.size());
  });
}
