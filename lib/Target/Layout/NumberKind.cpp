//===- NumberKind.cpp - What stored scalars stand for ---------------------===//

#include "tile/Target/Layout/NumberKind.h"

using namespace tile;

static constexpr llvm::StringLiteral kNames[] = {"plain", "unsigned",
                                                 "complex"};

StringRef tile::stringifyNumberKind(NumberKind kind) {
  return kNames[static_cast<int>(kind)];
}

std::optional<NumberKind> tile::symbolizeNumberKind(StringRef name) {
  const auto *found = llvm::find(kNames, name);
  if (found == std::end(kNames))
    return std::nullopt;
  return static_cast<NumberKind>(found - kNames);
}

bool tile::canHold(ScalarType type, ArrayRef<int64_t> shape, NumberKind kind) {
  switch (kind) {
  case NumberKind::Plain:
    return true;
  case NumberKind::Unsigned:
    return !isFloat(type) && type != ScalarType::I1;
  case NumberKind::Complex:
    return isFloat(type) && !shape.empty() && shape.back() == 2;
  }
  return false;
}
