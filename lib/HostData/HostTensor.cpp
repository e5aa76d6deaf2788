//===- HostTensor.cpp - A tensor in the host's memory ---------------------===//

#include "tile/HostData/HostTensor.h"

#include "tile/Support/Error.h"
#include "tile/Support/Parallel.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Format.h"

#include <bit>
#include <cmath>
#include <mutex>

using namespace tile;

void tile::forEachChunk(int64_t count,
                        function_ref<void(int64_t, int64_t)> visit) {
  constexpr int64_t kChunk = 1 << 14;
  parallelFor(0, llvm::divideCeil(count, kChunk), [&](int64_t chunk) {
    visit(chunk * kChunk, std::min(count, (chunk + 1) * kChunk));
  });
}

int64_t HostTensor::getInteger(int64_t position) const {
  int width = getByteSize(type);
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[position * width], width);
  if (type == ScalarType::I1)
    return bits != 0;
  return isUnsigned() ? bits : llvm::SignExtend64(bits, 8 * width);
}

double HostTensor::getReal(int64_t position) const {
  if (!isFloat(type))
    return isUnsigned() ? double(uint64_t(getInteger(position)))
                        : double(getInteger(position));
  const uint8_t *element = &bytes[position * getByteSize(type)];
  if (type == ScalarType::F64)
    return std::bit_cast<double>(llvm::support::endian::read64le(element));
  float value;
  decodeFloats(type, element, value);
  return value;
}

static std::string describeNumbers(ScalarType type, NumberKind kind) {
  std::string name = stringifyScalarType(type).str();
  if (kind == NumberKind::Complex)
    return "complex<" + name + ">";
  return kind == NumberKind::Unsigned ? "u" + name : name;
}

std::string tile::describeTensor(ScalarType type, ArrayRef<int64_t> shape,
                                 NumberKind kind) {
  return llvm::formatv("{0}[{1}]", describeNumbers(type, kind),
                       llvm::iterator_range(getShapeOfNumbers(shape, kind)));
}

/// Runs `find` on all chunks of `tensor`. It returns the first bad position of
/// its chunk, or `end`; the error describes the first of all.
static llvm::Error
rejectFirst(const HostTensor &tensor, const llvm::Twine &complaint,
            function_ref<int64_t(int64_t begin, int64_t end)> find) {
  std::mutex mutex;
  int64_t first = tensor.size();
  forEachChunk(tensor.size(), [&](int64_t begin, int64_t end) {
    if (int64_t bad = find(begin, end); bad < end) {
      std::lock_guard lock(mutex);
      first = std::min(first, bad);
    }
  });
  if (first == tensor.size())
    return llvm::Error::success();
  std::string value;
  if (isFloat(tensor.type))
    llvm::raw_string_ostream(value)
        << llvm::format("%.9g", tensor.getReal(first));
  else if (tensor.isUnsigned())
    value = std::to_string(uint64_t(tensor.getInteger(first)));
  else
    value = std::to_string(tensor.getInteger(first));
  Index index = delinearize(first, tensor.shape);
  return makeError("the value {0} at [{1}] {2}", value,
                   llvm::iterator_range(index), complaint.str());
}

/// Converts the elements [begin, end) to `out`, and returns the position of the
/// first that does not fit, or `end`. So does the next function.
static int64_t convertToFloats(const HostTensor &tensor, int64_t begin,
                               int64_t end, ScalarType type, uint8_t *out) {
  if (type == ScalarType::F64) {
    for (int64_t i = begin; i < end; ++i, out += sizeof(double))
      llvm::support::endian::write64le(
          out, std::bit_cast<uint64_t>(tensor.getReal(i)));
    return end;
  }
  std::vector<float> values(end - begin);
  if (isFloat(tensor.type) && tensor.type != ScalarType::F64)
    decodeFloats(tensor.type, &tensor.bytes[begin * getByteSize(tensor.type)],
                 values);
  else
    for (int64_t i = begin; i < end; ++i)
      values[i - begin] = narrowFor(type, tensor.getReal(i));
  encodeFloats(type, values, out);

  bool saturates = type == ScalarType::F8;
  if (!saturates)
    decodeFloats(type, out, values);
  for (int64_t i = begin; i < end; ++i)
    if (float value = values[i - begin];
        saturates ? std::fabs(value) > kLargestF8
                  : !std::isfinite(value) && value != tensor.getReal(i) &&
                        !std::isnan(tensor.getReal(i)))
      return i;
  return end;
}

/// The element's bits, if a signed or an unsigned integer of 64 can hold it.
static std::optional<int64_t>
getWholeNumber(const HostTensor &tensor, int64_t position, bool asUnsigned) {
  if (!isFloat(tensor.type)) {
    int64_t value = tensor.getInteger(position);
    return tensor.isUnsigned() != asUnsigned && value < 0
               ? std::nullopt
               : std::optional(value);
  }
  double value = tensor.getReal(position), least = asUnsigned ? 0 : -0x1p63;
  if (value != std::trunc(value) || value < least || value >= least + 0x1p64)
    return std::nullopt;
  return asUnsigned ? int64_t(uint64_t(value)) : int64_t(value);
}

static int64_t convertToIntegers(const HostTensor &tensor, int64_t begin,
                                 int64_t end, ScalarType type, NumberKind kind,
                                 uint8_t *out) {
  int width = getByteSize(type), bits = type == ScalarType::I1 ? 1 : 8 * width;
  bool asUnsigned = kind == NumberKind::Unsigned || type == ScalarType::I1;
  for (int64_t i = begin; i < end; ++i, out += width) {
    std::optional<int64_t> value = getWholeNumber(tensor, i, asUnsigned);
    if (!value || !(asUnsigned ? llvm::isUIntN(bits, *value)
                               : llvm::isIntN(bits, *value)))
      return i;
    std::memcpy(out, &*value, width);
  }
  return end;
}

static HostTensor addImaginaryZeros(const HostTensor &real) {
  size_t width = getByteSize(real.type);
  std::vector<uint8_t> bytes(2 * real.bytes.size());
  for (size_t offset = 0; offset < real.bytes.size(); offset += width)
    std::memcpy(&bytes[2 * offset], &real.bytes[offset], width);
  Shape shape = real.shape;
  shape.push_back(2);
  return HostTensor::own(real.type, shape, std::move(bytes),
                         NumberKind::Complex);
}

llvm::Expected<HostTensor> tile::convertTensor(const HostTensor &tensor,
                                               ScalarType type,
                                               NumberKind kind) {
  if (kind == NumberKind::Complex && tensor.kind != kind) {
    llvm::Expected<HostTensor> real = convertTensor(tensor, type);
    if (!real)
      return real.takeError();
    return addImaginaryZeros(*real);
  }
  // A file's true may be any byte but 0.
  if (tensor.type == type && type != ScalarType::I1 &&
      (kind != NumberKind::Unsigned || tensor.isUnsigned()))
    return HostTensor{type, tensor.shape, tensor.bytes, tensor.owner, kind};
  int width = getByteSize(type);
  std::vector<uint8_t> bytes(tensor.size() * width);
  if (llvm::Error error = rejectFirst(
          tensor, "does not fit " + describeNumbers(type, kind),
          [&](int64_t begin, int64_t end) {
            uint8_t *out = &bytes[begin * width];
            return isFloat(type)
                       ? convertToFloats(tensor, begin, end, type, out)
                       : convertToIntegers(tensor, begin, end, type, kind, out);
          }))
    return error;
  return HostTensor::own(type, tensor.shape, std::move(bytes), kind);
}

llvm::Expected<HostTensor> tile::conformTensor(const HostTensor &tensor,
                                               ScalarType type,
                                               ArrayRef<int64_t> shape,
                                               NumberKind kind) {
  bool becomesComplex = kind == NumberKind::Complex && tensor.kind != kind;
  if (ArrayRef(tensor.shape) != shape.drop_back(becomesComplex))
    return makeError("the model takes {0}, but was given {1}",
                     describeTensor(type, shape, kind),
                     describeTensor(tensor.type, tensor.shape, tensor.kind));
  return convertTensor(tensor, type, kind);
}

llvm::Error tile::checkNarrowing(const HostTensor &tensor, ScalarType type) {
  if (tensor.type == type || !isFloat(tensor.type) ||
      (type != ScalarType::F16 && type != ScalarType::F32))
    return llvm::Error::success();

  // The least magnitudes that round to infinity.
  double limit = type == ScalarType::F16 ? 0x1.FFEp15 : 0x1.FFFFFFp127;
  auto find = [&](int64_t begin, int64_t end) {
    std::vector<float> values(end - begin);
    decodeFloats(tensor.type, &tensor.bytes[begin * getByteSize(tensor.type)],
                 values);
    for (int64_t i = begin; i < end; ++i)
      if (std::fabs(values[i - begin]) >= kLargestF16)
        if (double value = tensor.getReal(i); std::fabs(value) >= limit &&
                                              std::isfinite(value) &&
                                              value > kHighestMask)
          return i;
    return end;
  };
  return rejectFirst(tensor,
                     "does not fit " + stringifyScalarType(type) +
                         ", in which the card holds it",
                     find);
}

llvm::Error tile::checkFinite(const HostTensor &tensor) {
  constexpr uint16_t kMagnitude = 0x7FFF, kInfinity = 0x7C00;
  auto find = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      if ((llvm::support::endian::read16le(&tensor.bytes[2 * i]) &
           kMagnitude) == kInfinity)
        return i;
    return end;
  };
  return rejectFirst(
      tensor, "goes into an F16 matrix product or GELU, which has no infinity",
      find);
}

bool tile::hasVanished(const HostTensor &original,
                       const HostTensor &converted) {
  auto isZero = [](const HostTensor &tensor) {
    return llvm::all_of(llvm::seq(tensor.size()),
                        [&](int64_t i) { return tensor.getReal(i) == 0; });
  };
  return original.type != converted.type && isZero(converted) &&
         !isZero(original);
}

llvm::Error tile::checkIndices(const HostTensor &tensor, int64_t bound) {
  return rejectFirst(
      tensor, "is not an index from 0 to " + llvm::Twine(bound - 1),
      [&](int64_t position, int64_t end) {
        while (position < end &&
               uint64_t(tensor.getInteger(position)) < uint64_t(bound))
          ++position;
        return position;
      });
}
