//===- Wrap.cpp - Between the C API's types and the library's -------------===//

#include "Wrap.h"

#include "tile/Support/Error.h"

#include <cstring>

using namespace tile;

using enum NumberKind;
using enum ScalarType;
/// By the values of TileElementType.
static constexpr capi::ElementType kElementTypes[] = {{I1},
                                                      {I8},
                                                      {I16},
                                                      {I32},
                                                      {I64},
                                                      {F8},
                                                      {F16},
                                                      {BF16},
                                                      {F32},
                                                      {F64},
                                                      {I8, Unsigned},
                                                      {I16, Unsigned},
                                                      {I32, Unsigned},
                                                      {I64, Unsigned},
                                                      {F8E4M3FN},
                                                      {F8E4M3B11FNUZ},
                                                      {F8E5M2},
                                                      {F8E5M2FNUZ},
                                                      {F32, Complex},
                                                      {F64, Complex}};
static_assert(std::size(kElementTypes) == TileC128 + 1);

TileElementType capi::wrap(ElementType type) {
  const auto *found = llvm::find(kElementTypes, type);
  return found == std::end(kElementTypes)
             ? TileC64
             : static_cast<TileElementType>(found - kElementTypes);
}

llvm::Expected<capi::ElementType> capi::unwrap(TileElementType type) {
  auto number = static_cast<unsigned>(type);
  if (number >= std::size(kElementTypes))
    return makeError("{0} is not an element type", number);
  return kElementTypes[number];
}

llvm::Expected<HostTensor> capi::unwrap(const TileTensor &tensor) {
  llvm::Expected<ElementType> type = unwrap(tensor.type);
  if (!type)
    return type.takeError();
  Shape shape(ArrayRef(tensor.shape, tensor.rank));
  if (type->kind == Complex)
    shape.push_back(2);
  int64_t size = getByteSize(type->scalar);
  for (int64_t extent : shape)
    if (extent < 0 || llvm::MulOverflow(size, extent, size))
      return makeError("no tensor can be {0}",
                       describeTensor(type->scalar, shape, type->kind));
  ArrayRef bytes(static_cast<const uint8_t *>(tensor.data), size);
  return HostTensor{type->scalar, shape, bytes, nullptr, type->kind};
}

void capi::giveText(const std::string &text, char **destination) {
  if (!destination)
    return;
  char *copy = strdup(text.c_str());
  if (!copy)
    throw std::bad_alloc();
  *destination = copy;
}
