//===- Wrap.h - Between the C API's types and the library's -----*- C++ -*-===//

#ifndef TILE_CAPI_WRAP_H
#define TILE_CAPI_WRAP_H

#include "tile-c/Program.h"
#include "tile/Runtime/LoadedPipeline.h"

namespace tile::capi {

inline TileProgram *wrap(LoadedPipeline *program) {
  return reinterpret_cast<TileProgram *>(program);
}
inline LoadedPipeline *unwrap(TileProgram *program) {
  return reinterpret_cast<LoadedPipeline *>(program);
}
inline const LoadedPipeline *unwrap(const TileProgram *program) {
  return reinterpret_cast<const LoadedPipeline *>(program);
}

struct ElementType {
  ScalarType scalar;
  NumberKind kind = NumberKind::Plain;

  bool operator==(const ElementType &) const = default;
};

/// Complex numbers with parts narrower than F32 count as TileC64.
TileElementType wrap(ElementType type);
llvm::Expected<ElementType> unwrap(TileElementType type);

/// The tensor borrows the caller's elements.
llvm::Expected<HostTensor> unwrap(const TileTensor &tensor);

/// Takes null for the empty string.
inline std::string unwrap(const char *text) { return text ? text : ""; }

/// Hands out a copy, unless `destination` is null.
void giveText(const std::string &text, char **destination);

} // namespace tile::capi

#endif // TILE_CAPI_WRAP_H
