//===- ScalarType.cpp - The types of tensor elements ----------------------===//

#include "tile/Target/Layout/ScalarType.h"

using namespace tile;

static constexpr llvm::StringLiteral kNames[] = {
    "i1", "i8", "i16", "i32", "i64", "f8f143", "f16", "bf16", "f32", "f64"};

StringRef tile::stringifyScalarType(ScalarType type) {
  return kNames[static_cast<int>(type)];
}

std::optional<ScalarType> tile::symbolizeScalarType(StringRef name) {
  const auto *found = llvm::find(kNames, name);
  if (found == std::end(kNames))
    return std::nullopt;
  return static_cast<ScalarType>(found - kNames);
}
