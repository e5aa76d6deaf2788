//===- Traits.h - What the vectorizer is told of a body ---------*- C++ -*-===//

#ifndef TILE_LIB_CODEGEN_TRAITS_H
#define TILE_LIB_CODEGEN_TRAITS_H

#include "ScalarFunction.h"

#include "tile/Vectorizer/Vectorizer.h"

namespace tile {

vectorizer::BodyTraits getBodyTraits(const ScalarFunction &function);

} // namespace tile

#endif // TILE_LIB_CODEGEN_TRAITS_H
