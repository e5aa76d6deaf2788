//===- LoopBuilder.cpp - Builds the pieces of the attempt loop ------------===//

#include "LoopBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tile::oph;

LoopBuilder::LoopBuilder(ModuleOp module, const LoopInterface &loop,
                         const Sizes &sizes)
    : ImplicitLocOpBuilder(module.getLoc(), module.getContext()), loop(loop),
      sizes(sizes), symbols(module), nextTable(loop.tables) {
  Type i32 = getI32Type(), i64 = getI64Type();
  std::pair<Value *, Type> arguments[] = {
      {&state, MemRefType::get({loop.stateBytes}, getI8Type())},
      {&scratch, MemRefType::get({loop.scratchBytes}, getI8Type())},
      {&glue, MemRefType::get({sizes.glueSeams, 4}, i32)},
      {&attempts, MemRefType::get({kMaxChunk}, i32)},
      {&count, getIndexType()},
      {&firstDepth, i32},
      {&recording, i32}};
  auto types = llvm::to_vector(llvm::make_second_range(arguments));
  auto function =
      func::FuncOp::create(*this, kLoopName, getFunctionType(types, {}));
  module.push_back(function);
  setInsertionPointToStart(function.addEntryBlock());
  for (auto [argument, value] : llvm::zip(arguments, function.getArguments()))
    *argument.first = value;
  setInsertionPoint(func::ReturnOp::create(*this));
  bands = viewPart(state, loop.bands, {loop.journal ? kBandTableSize : 0}, i32);
  rows = viewPart(scratch, loop.rows, {loop.rowWords}, i32);
  for (int i = 0; i < loop.numResults; ++i) {
    resultSlots.push_back(
        viewPart(scratch, loop.results + i * sizeof(int64_t), {}, i64));
    store(getConstant(i64, 0), resultSlots.back());
    resultVariables.push_back(makeVariable(i64));
  }
}

Value LoopBuilder::getResult(int index, bool isRare) {
  return isRare ? resultSlots[index] : resultVariables[index];
}

void LoopBuilder::storeResults() {
  for (auto [variable, slot] : llvm::zip_equal(resultVariables, resultSlots))
    addTo(load(variable), slot);
}

Value LoopBuilder::getConstant(Type type, int64_t value) {
  return arith::ConstantOp::create(*this, getIntegerAttr(type, value));
}

Value LoopBuilder::getIndex(int64_t value) {
  return getConstant(getIndexType(), value);
}

Value LoopBuilder::compare(arith::CmpIPredicate predicate, Value value,
                           int64_t constant) {
  return arith::CmpIOp::create(*this, predicate, value,
                               getConstant(value.getType(), constant));
}

Value LoopBuilder::castUnsigned(Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isIndex() || type.isIndex())
    return arith::IndexCastUIOp::create(*this, type, value);
  if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtUIOp::create(*this, type, value);
  return arith::TruncIOp::create(*this, type, value);
}

Value LoopBuilder::widen(Value value, Type type) {
  if (value.getType() == type || value.getType().isInteger(1))
    return castUnsigned(value, type);
  return arith::ExtSIOp::create(*this, type, value);
}

void LoopBuilder::buildRareIf(Value condition,
                              llvm::function_ref<void()> buildThen,
                              llvm::function_ref<void()> buildElse) {
  condition =
      LLVM::ExpectOp::create(*this, condition, getConstant(getI1Type(), 0));
  auto branch =
      scf::IfOp::create(*this, condition,
                        /*withElseRegion=*/static_cast<bool>(buildElse));
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  buildThen();
  if (buildElse) {
    setInsertionPoint(branch.elseYield());
    buildElse();
  }
}

Value LoopBuilder::load(Value memory, ValueRange indices) {
  return memref::LoadOp::create(*this, memory, indices);
}

void LoopBuilder::store(Value value, Value memory, ValueRange indices) {
  memref::StoreOp::create(*this, value, memory, indices);
}

void LoopBuilder::addTo(Value amount, Value memory, ValueRange indices) {
  store(arith::AddIOp::create(*this, load(memory, indices), amount), memory,
        indices);
}

Value LoopBuilder::makeVariable(Type type) {
  Value variable = memref::AllocaOp::create(*this, MemRefType::get({}, type));
  store(getConstant(type, 0), variable);
  return variable;
}

Value LoopBuilder::getTable(DenseElementsAttr contents) {
  Value &table = tables[contents];
  if (table)
    return table;
  InsertionGuard guard(*this);
  auto type =
      MemRefType::get(contents.getType().getShape(), contents.getElementType());
  clearInsertionPoint();
  StringAttr name = symbols.insert(memref::GlobalOp::create(
      *this, "table", getStringAttr("private"), type, contents,
      /*constant=*/true, /*alignment=*/nullptr));
  setInsertionPointAfterValue(rows);
  table = viewPart(scratch, nextTable, type.getShape(), type.getElementType());
  memref::CopyOp::create(*this, memref::GetGlobalOp::create(*this, type, name),
                         table);
  nextTable +=
      llvm::alignTo(type.getNumElements() * type.getElementTypeBitWidth() / 8,
                    kCacheLineBytes);
  return table;
}

Value LoopBuilder::viewPart(Value memory, int64_t offset,
                            ArrayRef<int64_t> shape, Type type) {
  return memref::ViewOp::create(*this, MemRefType::get(shape, type), memory,
                                getIndex(offset), ValueRange());
}

Value LoopBuilder::view(const RecordArray &array, Value record, int64_t offset,
                        int64_t count, Type type) {
  // Going through the record lets all its fields share one address register.
  Value start = apply<arith::AddIOp>(apply<arith::MulIOp>(record, array.stride),
                                     array.base);
  Value bytes = memref::ViewOp::create(
      *this, MemRefType::get({array.stride}, getI8Type()), state, start,
      ValueRange());
  return memref::ViewOp::create(*this, MemRefType::get({count}, type), bytes,
                                getIndex(offset), ValueRange());
}

void LoopBuilder::prefetch(const RecordArray &array, Value record) {
  for (int64_t offset = 0; offset < array.stride; offset += kCacheLineBytes)
    memref::PrefetchOp::create(
        *this, view(array, record, 0, array.stride, getI8Type()),
        getIndex(offset), /*isWrite=*/false, /*localityHint=*/3,
        /*isDataCache=*/true);
}

Value LoopBuilder::viewField(FieldOp field, Site site) {
  if (!site.element)
    return view(field.isOnPlaquettes() ? loop.plaquettes : loop.glueSeams,
                site.record, *field.getScreenOffset(), 1, field.getType());
  if (field.getElementsPerCarrier() == 0)
    return nullptr;
  const RecordArray &array = field.getCold() ? loop.cold : loop.hot;
  if (field.getBits())
    return view(array, site.record, *field.getOffset(), 1, getI64Type());
  return view(array, site.record, *field.getOffset(),
              field.getElementsPerCarrier(), field.getType());
}

Value LoopBuilder::getBitOffset(FieldOp field, Site site) {
  return castUnsigned(apply<arith::MulIOp>(site.element, *field.getBits()),
                      getI64Type());
}

Value LoopBuilder::read(FieldOp field, Site site) {
  Value memory = viewField(field, site);
  if (!memory)
    return getConstant(field.getType(), 0);
  if (!site.element || !field.getBits())
    return load(memory, site.element ? site.element : getIndex(0));
  Value word = load(memory, getIndex(0));
  Value shifted =
      arith::ShRUIOp::create(*this, word, getBitOffset(field, site));
  return castUnsigned(
      apply<arith::AndIOp>(shifted, (1 << *field.getBits()) - 1),
      field.getType());
}

void LoopBuilder::write(FieldOp field, Site site, Value value) {
  Value memory = viewField(field, site);
  if (!memory)
    return;
  if (!site.element || !field.getBits())
    return store(value, memory, site.element ? site.element : getIndex(0));
  Value flips = arith::XOrIOp::create(*this, read(field, site), value);
  flips = apply<arith::AndIOp>(castUnsigned(flips, getI64Type()),
                               (1 << *field.getBits()) - 1);
  flips = arith::ShLIOp::create(*this, flips, getBitOffset(field, site));
  store(arith::XOrIOp::create(*this, load(memory, getIndex(0)), flips), memory,
        getIndex(0));
}
