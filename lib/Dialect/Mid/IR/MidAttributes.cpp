//===- MidAttributes.cpp - The mid dialect's attributes -------------------===//

#include "tile/Dialect/Mid/IR/MidAttributes.h"

#include "tile/Target/Machine/Machine.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/Mid/IR/MidAttributes.cpp.inc"

void MidDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tile/Dialect/Mid/IR/MidAttributes.cpp.inc"
      >();
}

// NOLINTBEGIN(performance-unnecessary-value-param): TableGen declares it so.
LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Layout value) {
  if (llvm::Error error = value.verify(kNumTiles))
    return emitError() << toString(std::move(error));
  return success();
}
// NOLINTEND(performance-unnecessary-value-param)

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type elementType,
                           function_ref<InFlightDiagnostic()> emitError) const {
  // MLIR's parser asks even when it has failed to read the element type.
  if (!elementType)
    return failure();
  Shape covered = getValue().getShape();
  if (ArrayRef(covered) != shape)
    return emitError() << "the layout's shards add up to [" << covered
                       << "], not to [" << shape << "]";
  if (!getScalarType(elementType))
    return emitError() << "the card cannot hold elements of type "
                       << elementType;
  return success();
}

static bool isCount(Attribute attribute, int64_t most) {
  auto number = dyn_cast<IntegerAttr>(attribute);
  return number && number.getType().isSignlessInteger(64) &&
         number.getInt() >= 1 && number.getInt() <= most;
}

static bool isListOfStrings(Attribute attribute) {
  auto list = dyn_cast_if_present<ArrayAttr>(attribute);
  return list && llvm::all_of(list, llvm::IsaPred<StringAttr>);
}

static LogicalResult verifyDiscardable(Location location,
                                       NamedAttribute named) {
  StringRef name = named.getName();
  Attribute value = named.getValue();
  auto require = [&](bool holds, const Twine &what) -> LogicalResult {
    return holds ? success() : emitError(location, name + " must " + what);
  };
  if (name == MidDialect::ParameterAttrHelper::getNameStr() ||
      name == MidDialect::NarrowAttrHelper::getNameStr() ||
      name == "mid.continues" || name == "mid.exponent" || name == "mid.finite")
    return require(isa<UnitAttr>(value), "have no value");
  if (name == MidDialect::EntryAttrHelper::getNameStr())
    return require(isa<FlatSymbolRefAttr>(value), "name a function");
  if (name == MidDialect::NameAttrHelper::getNameStr() ||
      name == "mid.overflow") {
    auto text = dyn_cast<StringAttr>(value);
    return require(text && !text.empty(), "be a non-empty string");
  }
  if (name == MidDialect::IndexBoundAttrHelper::getNameStr())
    return require(isCount(value, INT64_MAX), "be a positive i64");
  if (name == MidDialect::TilesAttrHelper::getNameStr())
    return require(isCount(value, kNumTiles),
                   "be an i64 from 1 to " + Twine(kNumTiles));
  if (name == MidDialect::PlanAttrHelper::getNameStr()) {
    auto plan = dyn_cast<PlanAttr>(value);
    return require(plan && isListOfStrings(plan.getGrids()),
                   "be a #mid.plan whose grids are strings");
  }
  if (name == "mid.gemm_numbers")
    return require(isa<DenseI64ArrayAttr>(value), "be an array of i64");
  if (name == "mid.notes")
    return require(isListOfStrings(value), "be an array of strings");
  return emitError(location, name + " is not an attribute of the mid dialect");
}

LogicalResult MidDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute named) {
  return verifyDiscardable(op->getLoc(), named);
}

LogicalResult MidDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                   unsigned,
                                                   NamedAttribute named) {
  return verifyDiscardable(op->getLoc(), named);
}

bool mid::hasLayout(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isa_and_present<LayoutAttr>(tensor.getEncoding());
}

const Layout &mid::getLayout(Type type) {
  return cast<LayoutAttr>(cast<RankedTensorType>(type).getEncoding())
      .getValue();
}

RankedTensorType mid::getDeviceType(const Layout &layout, Type elementType) {
  return RankedTensorType::get(
      layout.getShape(), elementType,
      LayoutAttr::get(elementType.getContext(), layout));
}

Type mid::getElementType(MLIRContext *context, ScalarType type) {
  switch (type) {
  case ScalarType::I1:
    return IntegerType::get(context, 1);
  case ScalarType::F8:
    return Float8E4M3FNUZType::get(context);
  case ScalarType::F8E4M3FN:
    return Float8E4M3FNType::get(context);
  case ScalarType::F8E4M3B11FNUZ:
    return Float8E4M3B11FNUZType::get(context);
  case ScalarType::F8E5M2:
    return Float8E5M2Type::get(context);
  case ScalarType::F8E5M2FNUZ:
    return Float8E5M2FNUZType::get(context);
  case ScalarType::F16:
    return Float16Type::get(context);
  case ScalarType::BF16:
    return BFloat16Type::get(context);
  case ScalarType::F32:
    return Float32Type::get(context);
  case ScalarType::F64:
    return Float64Type::get(context);
  default:
    return IntegerType::get(context, 8 * getByteSize(type));
  }
}

bool mid::isFp8(Type type) {
  return isa<Float8E4M3FNUZType>(getElementTypeOrSelf(type));
}

std::optional<ScalarType> mid::getScalarType(Type elementType) {
  using enum ScalarType;
  for (ScalarType type : {F16, F32, F8, BF16, F64, I1, I8, I16, I32, I64,
                          F8E4M3FN, F8E4M3B11FNUZ, F8E5M2, F8E5M2FNUZ})
    if (getElementType(elementType.getContext(), type) == elementType)
      return type;
  return std::nullopt;
}

int mid::getNumTiles(Operation *op) {
  auto module = dyn_cast<ModuleOp>(op);
  if (!module)
    module = op->getParentOfType<ModuleOp>();
  if (!module)
    return kNumTiles;
  auto tiles = module->getAttrOfType<IntegerAttr>(
      MidDialect::TilesAttrHelper::getNameStr());
  return tiles ? tiles.getInt() : kNumTiles;
}
