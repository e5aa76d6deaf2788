//===- Computations.cpp - The scalar bodies of mid's kernels --------------===//

#include "Computations.h"

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Dialect/Mid/Transforms/Overflow.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Parser/Parser.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using planner::Computation;

static constexpr struct {
  StringLiteral path, text;
} kLibraryFiles[] = {
#include "Computations.inc"
};

namespace {
/// A function in no module, whose type follows from what is built in it.
class FunctionBuilder : public ImplicitLocOpBuilder {
public:
  explicit FunctionBuilder(Location location)
      : ImplicitLocOpBuilder(location, location.getContext()),
        function(func::FuncOp::create(location, "computation",
                                      getFunctionType({}, {}))) {
    setInsertionPointToStart(function->addEntryBlock());
  }

  Value addArgument(Type type, DictionaryAttr attributes = {}) {
    argumentAttributes.push_back(attributes);
    return function->front().addArgument(type, getLoc());
  }

  /// An argument for the elements of a model's tensor.
  Value addElement(Type type) {
    return reinterpret(addArgument(getAccessType(type)), type);
  }
  /// A result for them.
  Value toStored(Value element) {
    return reinterpret(element, getAccessType(element.getType()));
  }

  func::FuncOp finish(ValueRange results) {
    func::ReturnOp::create(*this, results);
    function->setType(getFunctionType(function->front().getArgumentTypes(),
                                      results.getTypes()));
    function->setAllArgAttrs(argumentAttributes);
    return *function;
  }

private:
  static Type getAccessType(Type type) {
    return getElementType(type.getContext(),
                          mid::getAccessType(*getScalarType(type)));
  }

  Value reinterpret(Value value, Type type) {
    return value.getType() == type
               ? value
               : arith::BitcastOp::create(*this, type, value);
  }

  OwningOpRef<func::FuncOp> function;
  SmallVector<DictionaryAttr> argumentAttributes;
};
} // namespace

/// Copies the body of `callee`, and of all that it calls. Returns its results.
static SmallVector<Value> expand(OpBuilder &builder, func::FuncOp callee,
                                 ValueRange arguments) {
  IRMapping values;
  values.map(callee.getArguments(), arguments);
  auto getOperands = [&](Operation &op) {
    return llvm::map_to_vector(
        op.getOperands(), [&](Value value) { return values.lookup(value); });
  };
  for (Operation &op : callee.front().without_terminator()) {
    auto call = dyn_cast<func::CallOp>(op);
    if (!call) {
      builder.clone(op, values);
      continue;
    }
    auto inner = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    values.map(call.getResults(), expand(builder, inner, getOperands(op)));
  }
  return getOperands(callee.front().back());
}

const Computation &Computations::get(StringRef name, StringRef label,
                                     std::optional<int> fp8Scale) {
  std::lock_guard lock(mutex);
  const Computation *&known = named[{name.str(), label.str(), fp8Scale}];
  if (known)
    return *known;
  // The verifier would wait for threads that may be waiting for this lock.
  if (!library) {
    library = ModuleOp::create(UnknownLoc::get(context));
    for (auto [path, text] : kLibraryFiles)
      (void)parseSourceString(text, library->getBody(),
                              ParserConfig(context, /*verifyAfterParse=*/false),
                              path);
  }

  auto source = library->lookupSymbol<func::FuncOp>(name);
  FunctionBuilder builder(source.getLoc());
  SmallVector<Value> arguments;
  for (auto [number, type] : llvm::enumerate(source.getArgumentTypes()))
    arguments.push_back(
        builder.addArgument(type, source.getArgAttrDict(number)));
  SmallVector<Value> results = expand(builder, source, arguments);
  if (fp8Scale) {
    Value scale = arith::ConstantOp::create(
        builder, builder.getF32FloatAttr(std::ldexp(1.0F, *fp8Scale)));
    results.front() = arith::ScalingTruncFOp::create(
        builder, TypeRange(getElementType(context, ScalarType::F8)),
        ValueRange{results.front(), scale});
  }
  ComputationOptions options{label.str()};
  if (fp8Scale) {
    options.absorbsSaturation =
        source->hasAttr("absorbs_saturation") && saturatesBeforeHalf(*fp8Scale);
  } else {
    options.saturates = source->hasAttr("saturates");
    options.overflowToNaN = source->hasAttr("overflow_to_nan");
    if (auto check = source->getAttrOfType<StringAttr>("checks"))
      options.check = *worker::symbolizeCheck(check);
  }
  known = &compiler.intern(builder.finish(results), options);
  return *known;
}

SmallVector<int> mid::getIndexedDims(Operation *op) {
  SmallVector<int> dims;
  for (IndexOp index : op->getRegion(0).getOps<IndexOp>())
    if (!llvm::is_contained(dims, int(index.getDim())))
      dims.push_back(index.getDim());
  return dims;
}

worker::Check mid::getOverflowCheck(Operation *op) {
  return op->hasAttr(kExponentAttrName) ? worker::Check::UpwardOverflow
         : op->hasAttr(kFiniteAttrName) ? worker::Check::OverflowOrInfinity
                                        : worker::Check::Overflow;
}

bool mid::mayOverflow(Operation *op) {
  return op->hasAttr(kFiniteAttrName) ||
         llvm::any_of(llvm::make_pointer_range(op->getRegion(0).getOps()),
                      mayOverflowHalf);
}

bool mid::onlyAddsInF32(Operation *op) {
  auto map = dyn_cast<MapOp>(op);
  return map &&
         llvm::all_of(
             map.getBody()->without_terminator(), [](Operation &inner) {
               if (isa<arith::TruncFOp>(inner))
                 return inner.getResultTypes().front().isF16() &&
                        llvm::all_of(inner.getUsers(), llvm::IsaPred<YieldOp>);
               return isa<arith::AddFOp, arith::ExtFOp>(inner) &&
                      inner.getResultTypes().front().isF32();
             });
}

/// Whether `value` is an operand of its map, or a fraction of one.
static bool isWithinOperand(Value value) {
  APFloat factor(0.0);
  auto product = value.getDefiningOp<arith::MulFOp>();
  if (product && matchPattern(product.getRhs(), m_ConstantFloat(&factor)) &&
      std::abs(factor.convertToDouble()) <= 1)
    value = product.getLhs();
  return isa<BlockArgument>(value);
}

bool mid::isPlainArithmetic(Operation *op) {
  using namespace arith;
  auto isHardware = llvm::IsaPred<Float16Type, Float32Type>;
  auto isPlain = [&](Operation &step) {
    APFloat number(0.0);
    if (!llvm::all_of(step.getResultTypes(), isHardware))
      return false;
    if (matchPattern(&step, m_ConstantFloat(&number)))
      return number.isFinite();
    if (isa<math::TanhOp>(step))
      return step.getResultTypes().front().isF16() &&
             isWithinOperand(step.getOperand(0));
    return isa<AddFOp, SubFOp, MulFOp, NegFOp, ExtFOp, TruncFOp>(step);
  };
  auto map = dyn_cast_if_present<MapOp>(op);
  return map && map.getType().getElementType().isF16() &&
         llvm::all_of(map.getBody()->getArgumentTypes(), isHardware) &&
         llvm::all_of(map.getBody()->without_terminator(), isPlain);
}

/// Whether the hardware's flag tells if the body of `op` has overflowed.
static bool isCheckedByFlag(Operation *op) {
  auto isFinite = [](Operation *step) {
    arith::FastMathFlagsAttr flags =
        cast<arith::ArithFastMathInterface>(step).getFastMathFlagsAttr();
    return flags &&
           bitEnumContainsAll(flags.getValue(), arith::FastMathFlags::ninf);
  };
  auto roundings = llvm::make_filter_range(
      llvm::make_pointer_range(op->getRegion(0).front()), mayOverflowHalf);
  return isPlainArithmetic(op) && !roundings.empty() &&
         llvm::all_of(roundings, isFinite);
}

const Computation &Computations::getBody(Operation *op) {
  std::lock_guard lock(mutex);
  const Computation *&known = bodies[op];
  if (known)
    return *known;

  Block &body = op->getRegion(0).front();
  FunctionBuilder builder(op->getLoc());
  IRMapping values;
  for (Value element : body.getArguments().take_front(op->getNumOperands()))
    values.map(element, builder.addElement(element.getType()));
  DenseMap<int, Value> positions;
  for (int dim : getIndexedDims(op))
    positions[dim] =
        arith::ExtUIOp::create(builder, builder.getI64Type(),
                               builder.addArgument(builder.getI32Type()));
  auto reduce = dyn_cast<ReduceOp>(op);
  if (reduce)
    for (auto [held, initial] :
         llvm::zip(body.getArguments().drop_front(op->getNumOperands()),
                   reduce.getInitial()))
      values.map(held,
                 builder.addArgument(held.getType(),
                                     builder.getDictionaryAttr(NamedAttribute(
                                         "mid.initial", initial))));

  for (Operation &inner : body.without_terminator()) {
    if (auto index = dyn_cast<IndexOp>(inner))
      values.map(index.getResult(), positions.at(index.getDim()));
    else
      builder.clone(inner, values);
  }
  SmallVector<Value> results = {
      builder.toStored(values.lookup(body.back().getOperand(0)))};
  if (reduce)
    for (Value next : body.back().getOperands())
      results.push_back(values.lookup(next));
  ComputationOptions options{op->getName().stripDialect().str()};
  if (isCheckedByFlag(op)) {
    options.overflowToNaN = true;
    options.check = worker::Check::OverflowFlag;
  } else if (mayOverflow(op)) {
    options.check = getOverflowCheck(op);
  }
  known = &compiler.intern(builder.finish(results), options);
  return *known;
}

const Computation &Computations::getCast(ScalarType from, ScalarType to,
                                         worker::Check check) {
  std::lock_guard lock(mutex);
  const Computation *&known = casts[{from, to, check}];
  if (known)
    return *known;

  FunctionBuilder builder(UnknownLoc::get(context));
  Value value = builder.addElement(getElementType(context, from));
  // No op converts between floats of one width.
  if (getByteSize(from) == getByteSize(to))
    value = arith::ExtFOp::create(builder, builder.getF32Type(), value);
  value = convertScalarToDtype(builder, builder.getLoc(), value,
                               getElementType(context, to),
                               /*isUnsignedCast=*/false);
  ComputationOptions options{
      ("cast_" + stringifyScalarType(from) + "_" + stringifyScalarType(to))
          .str()};
  if (to == ScalarType::F16)
    options.check = check;
  known = &compiler.intern(builder.finish(builder.toStored(value)), options);
  return *known;
}

const Computation &Computations::getGather(ScalarType type) {
  std::lock_guard lock(mutex);
  const Computation *&known = gathers[type];
  if (known)
    return *known;

  FunctionBuilder builder(UnknownLoc::get(context));
  Type element = getElementType(context, type), i32 = builder.getI32Type();
  Value table =
      builder.addArgument(MemRefType::get({ShapedType::kDynamic}, element));
  Value index = builder.addArgument(i32);
  Value first = builder.addArgument(i32);
  Value rows = builder.addArgument(i32);
  Value width = builder.addArgument(i32);

  Value row = arith::SubIOp::create(builder, index, first);
  Value inside =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, row, rows);
  // A select of integers would take a slot more than this product.
  Value stride = arith::MulIOp::create(
      builder, width, arith::ExtUIOp::create(builder, i32, inside));
  Value offset =
      arith::IndexCastOp::create(builder, builder.getIndexType(),
                                 arith::MulIOp::create(builder, row, stride));
  Value entry = memref::LoadOp::create(builder, table, offset);
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(element));
  Value result = arith::SelectOp::create(builder, inside, entry, zero);
  known = &compiler.intern(builder.finish(result), {"gather"});
  return *known;
}
