//===- Support.cpp - Errors, strings and tensors of the C API -------------===//

#include "Wrap.h"

#include "tile/Support/CommandLine.h"
#include "tile/Support/Error.h"

#include "llvm/Support/Parallel.h"

#include <cstring>

using namespace tile;

struct TileError {
  std::string message;
};

using enum ScalarType;
/// By the values of TileElementType.
static constexpr ScalarType kScalarTypes[] = {
    I1,  I8, I16, I32, I64, F8,       F16,           BF16,   F32,
    F64, I8, I16, I32, I64, F8E4M3FN, F8E4M3B11FNUZ, F8E5M2, F8E5M2FNUZ};
static_assert(std::size(kScalarTypes) == TileF8E5M2FNUZ + 1);

TileError *capi::wrapError(llvm::Error error) {
  return error ? new TileError{toString(std::move(error))} : nullptr;
}

TileElementType capi::wrap(ScalarType type) {
  return static_cast<TileElementType>(llvm::find(kScalarTypes, type) -
                                      kScalarTypes);
}

llvm::Expected<ScalarType> capi::unwrap(TileElementType type) {
  auto number = static_cast<unsigned>(type);
  if (number >= std::size(kScalarTypes))
    return makeError("{0} is not an element type", number);
  return kScalarTypes[number];
}

llvm::Expected<HostTensor> capi::unwrap(const TileTensor &tensor) {
  llvm::Expected<ScalarType> type = unwrap(tensor.type);
  if (!type)
    return type.takeError();
  ArrayRef shape(tensor.shape, tensor.rank);
  int64_t size = getByteSize(*type);
  for (int64_t extent : shape)
    if (extent < 0 || llvm::MulOverflow(size, extent, size))
      return makeError("no tensor can be {0}", describeTensor(*type, shape));
  ArrayRef bytes(static_cast<const uint8_t *>(tensor.data), size);
  return HostTensor{*type, Shape(shape), bytes, nullptr,
                    tensor.type >= TileU8 && tensor.type <= TileU64
                        ? NumberKind::Unsigned
                        : NumberKind::Plain};
}

void capi::giveText(const std::string &text, char **destination) {
  if (destination)
    *destination = strdup(text.c_str());
}

void capi::giveJson(llvm::json::Object object, char **destination) {
  giveText(llvm::formatv("{0}", llvm::json::Value(std::move(object))),
           destination);
}

const char *tileGetVersion() { return TILE_VERSION; }

void tileSetThreads(unsigned count) {
  llvm::parallel::strategy =
      llvm::hardware_concurrency(std::min(count, kMostThreads));
}

const char *tileErrorGetMessage(const TileError *error) {
  return error->message.c_str();
}

void tileErrorDestroy(TileError *error) { delete error; }

void tileStringDestroy(char *string) { std::free(string); }
