//===- ScalarType.cpp - The types of tensor elements ----------------------===//

#include "tile/Target/Layout/ScalarType.h"

#include "llvm/ADT/APFloat.h"

using namespace tile;

static constexpr llvm::StringLiteral kNames[] = {
    "i1",   "i8",  "i16", "i32",      "i64",           "f8f143", "f16",
    "bf16", "f32", "f64", "f8e4m3fn", "f8e4m3b11fnuz", "f8e5m2", "f8e5m2fnuz"};
static_assert(std::size(kNames) == kNumScalarTypes);

const llvm::fltSemantics &tile::getFloatSemantics(ScalarType type) {
  using llvm::APFloat;
  switch (type) {
  case ScalarType::F8:
    return APFloat::Float8E4M3FNUZ();
  case ScalarType::F8E4M3FN:
    return APFloat::Float8E4M3FN();
  case ScalarType::F8E4M3B11FNUZ:
    return APFloat::Float8E4M3B11FNUZ();
  case ScalarType::F8E5M2:
    return APFloat::Float8E5M2();
  case ScalarType::F8E5M2FNUZ:
    return APFloat::Float8E5M2FNUZ();
  case ScalarType::F16:
    return APFloat::IEEEhalf();
  case ScalarType::BF16:
    return APFloat::BFloat();
  case ScalarType::F32:
    return APFloat::IEEEsingle();
  case ScalarType::F64:
    return APFloat::IEEEdouble();
  default:
    llvm_unreachable("not a float type");
  }
}

StringRef tile::stringifyScalarType(ScalarType type) {
  return kNames[static_cast<int>(type)];
}

std::optional<ScalarType> tile::symbolizeScalarType(StringRef name) {
  const auto *found = llvm::find(kNames, name);
  if (found == std::end(kNames))
    return std::nullopt;
  return static_cast<ScalarType>(found - kNames);
}
