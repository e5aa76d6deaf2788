//===- Globals.cpp - The globals of ml_program ----------------------------===//

#include "Import.h"

#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Frontend/Numbers.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

/// The tensor of scalars that holds a value of `type`.
static Type getHolder(Type type) {
  if (!isa<ShapedType>(type))
    type = RankedTensorType::get({}, type);
  auto scalars = cast<ShapedType>(frontend::getTypeOfScalars(type));
  return isa<RankedTensorType>(scalars) && scalars.getElementType().isIndex()
             ? scalars.clone(mid::getStoredType(scalars.getElementType()))
             : scalars;
}

/// Casts between a tensor of a model's numbers and its holder, either way.
static Value convert(ImplicitLocOpBuilder &builder, Value value, Type type) {
  if (getElementTypeOrSelf(value).isIndex() ||
      getElementTypeOrSelf(type).isIndex())
    return arith::IndexCastOp::create(builder, type, value);
  return frontend::castFromScalars(builder, value, type);
}

static Value fromHolder(ImplicitLocOpBuilder &builder, Value held, Type type) {
  if (isa<ShapedType>(type))
    return convert(builder, held, type);
  return tensor::ExtractOp::create(
      builder, convert(builder, held, RankedTensorType::get({}, type)),
      ValueRange());
}

static Value toHolder(ImplicitLocOpBuilder &builder, Value value) {
  if (!isa<ShapedType>(value.getType()))
    value = tensor::FromElementsOp::create(
        builder, RankedTensorType::get({}, value.getType()), value);
  return convert(builder, value, getHolder(value.getType()));
}

/// The global's value in its holder, or null if the file does not have it.
static FailureOr<ElementsAttr> getValue(ml_program::GlobalOp global) {
  auto type = cast<RankedTensorType>(getHolder(global.getType()));
  Attribute value = global.getValueAttr();
  if (!value)
    return cast<ElementsAttr>(Builder(global).getZeroAttr(type));
  if (isa<ml_program::ExternAttr>(value))
    return ElementsAttr();
  if (isa<IntegerAttr, FloatAttr>(value))
    value = DenseElementsAttr::get(
        RankedTensorType::get({}, cast<TypedAttr>(value).getType()), value);
  if (!isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(value) ||
      getHolder(cast<TypedAttr>(value).getType()) != type)
    return emitError(global.getLoc())
           << "the value of '@" << global.getSymName()
           << "' must be dense or a resource, and a " << global.getType();

  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    return dense.getElementType().isIndex()
               ? cast<ElementsAttr>(
                     dense.mapValues(type.getElementType(),
                                     [](const APInt &index) { return index; }))
               : frontend::getScalars(dense);
  auto resource = DenseResourceElementsAttr::get(
      type, cast<DenseResourceElementsAttr>(value).getRawHandle());
  if (!resource.getRawHandle().getBlob())
    return ElementsAttr();
  if (failed(checkResource(global.getLoc(), resource)))
    return failure();
  return cast<ElementsAttr>(resource);
}

/// What a load of `global` gives, in its holder.
static Value read(ImplicitLocOpBuilder &builder, ml_program::GlobalOp global,
                  ElementsAttr value) {
  Type type = getHolder(global.getType());
  if (global.getIsMutable())
    return mid::LoadOp::create(
        builder, type, builder.getArrayAttr(SymbolRefAttr::get(global)));
  if (auto dense = dyn_cast_if_present<DenseElementsAttr>(value))
    return arith::ConstantOp::create(builder, dense);
  // Like all constants with names, it stands outside any loop or body.
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(
      &builder.getInsertionPoint()->getParentOfType<func::FuncOp>().front());
  return mid::ConstantOp::create(builder, type, global.getSymName(), value);
}

static LogicalResult convertGlobal(ml_program::GlobalOp global,
                                   ArrayRef<Operation *> users) {
  FailureOr<ElementsAttr> value = getValue(global);
  if (failed(value))
    return failure();
  for (Operation *op : users) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    if (op->getNumResults() == 0)
      mid::StoreOp::create(builder, toHolder(builder, op->getOperand(0)),
                           builder.getArrayAttr(SymbolRefAttr::get(global)));
    else
      op->getResult(0).replaceAllUsesWith(
          fromHolder(builder, read(builder, global, *value), global.getType()));
    op->erase();
  }
  if (global.getIsMutable()) {
    OpBuilder builder(global);
    NumberKind kind = frontend::getNumberKind(global.getType());
    mid::GlobalOp::create(
        builder, global.getLoc(), global.getSymName(),
        cast<RankedTensorType>(getHolder(global.getType())), *value,
        kind == NumberKind::Plain
            ? StringAttr()
            : builder.getStringAttr(stringifyNumberKind(kind)));
  }
  global.erase();
  return success();
}

static bool isAccess(Operation *op) {
  return isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp,
             ml_program::GlobalStoreOp>(op) &&
         op->getParentOfType<func::FuncOp>();
}

LogicalResult importer::convertGlobals(ModuleOp module) {
  auto globals = llvm::to_vector(module.getOps<ml_program::GlobalOp>());
  if (globals.empty())
    return success();
  DenseMap<StringAttr, SmallVector<Operation *>> users;
  module.walk([&](Operation *op) {
    if (isa_and_present<ml_program::MLProgramDialect>(op->getDialect()))
      if (auto name = op->getAttrOfType<FlatSymbolRefAttr>("global"))
        users[name.getAttr()].push_back(op);
  });
  for (ml_program::GlobalOp global : globals) {
    ArrayRef<Operation *> own = users[global.getSymNameAttr()];
    Type holder = getHolder(global.getType());
    // The others are reported with all else, if the model uses them.
    if (!own.empty() && findTypeProblem(holder).empty() &&
        cast<ShapedType>(holder).getNumElements() > 0 &&
        llvm::all_of(own, isAccess) && failed(convertGlobal(global, own)))
      return failure();
  }
  return success();
}

LogicalResult importer::checkStateNames(func::FuncOp entry) {
  DenseMap<Attribute, Location> given;
  for (BlockArgument argument : entry.getArguments())
    given.try_emplace(
        entry.getArgAttr(argument.getArgNumber(),
                         mid::MidDialect::NameAttrHelper::getNameStr()),
        argument.getLoc());
  entry.walk([&](mid::ConstantOp constant) {
    if (!constant.getValue())
      given.try_emplace(constant.getNameAttr(), constant.getLoc());
  });
  for (auto global :
       entry->getParentOfType<ModuleOp>().getOps<mid::GlobalOp>()) {
    auto rival = given.find(global.getSymNameAttr());
    if (global.getValue() || rival == given.end())
      continue;
    InFlightDiagnostic error =
        emitError(global.getLoc())
        << "the initial value of '@" << global.getSymName()
        << "' is given by its name, which another tensor has too; rename it";
    error.attachNote(rival->second) << "the other is here";
    return error;
  }
  return success();
}
