//===- FiniteOperands.cpp - Infinities that a kernel would lose -----------===//

#include "FiniteOperands.h"

#include "Computations.h"
#include "Graph/ModelGraph.h"

#include "tile/Dialect/Mid/IR/MidLayerOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Overflow.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static bool isProduct(Operation *op) {
  auto pool = dyn_cast_if_present<PoolOp>(op);
  return pool ? pool.getWeights() != nullptr
              : isa_and_present<GemmOp, ConvOp>(op);
}

bool mid::losesInfinities(Operation *op) {
  return isProduct(op) ||
         isa<GeluOp, LayerNormOp, RmsNormOp, SoftmaxDivideOp>(op);
}

/// The bytes of a constant, if the model has them.
static ArrayRef<char> getData(Operation *op) {
  auto constant = dyn_cast_if_present<ConstantOp>(op);
  Attribute value = constant ? constant.getValueAttr() : Attribute();
  if (auto dense = dyn_cast_if_present<DenseElementsAttr>(value))
    return dense.getRawData();
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value))
    return resource.getData();
  return {};
}

template <typename Bits>
static bool areFinite(ArrayRef<char> bytes, Bits exponent) {
  using namespace llvm::support;
  for (; bytes.size() >= sizeof(Bits); bytes = bytes.drop_front(sizeof(Bits)))
    if ((endian::read<Bits, llvm::endianness::little>(bytes.data()) &
         exponent) == exponent)
      return false;
  return true;
}

bool mid::isAlwaysFinite(Operation *op) {
  ArrayRef<char> bytes = getData(op);
  if (bytes.empty())
    return losesInfinities(op) || isa<SoftmaxExpOp>(op);
  return getElementTypeOrSelf(op->getResult(0)).isF16() &&
         areFinite<uint16_t>(bytes, 0x7C00);
}

/// Whether `value` is a product, or is pieced together from several.
static bool isOfProducts(Value value) {
  constexpr int kMostJoins = 32;
  SmallVector<Value> parts = {value};
  for (int joins = 0; !parts.empty();) {
    Operation *op = getRoot(parts.pop_back_val()).getDefiningOp();
    if (isProduct(op))
      continue;
    if (!onlyChooses(op) || op->getNumOperands() < 2 || ++joins > kMostJoins)
      return false;
    llvm::append_range(parts, op->getOperands());
  }
  return true;
}

static bool isInfinity(Operation &op) {
  APFloat number(0.0);
  return matchPattern(&op, m_ConstantFloat(&number)) && number.isInfinity();
}

/// Whether `op` holds an infinity, or is how one is made from a mask of zeros
/// and ones. A norm divides too, but by a root.
static bool makesMask(Operation *op) {
  if (isa<arith::DivFOp>(op)) {
    Operation *divisor = getRoot(op->getOperand(1)).getDefiningOp();
    return !isa_and_present<math::SqrtOp, arith::ConstantOp>(divisor);
  }
  if (!isa<ConstantOp>(op))
    return isa<math::LogOp, math::Log2Op, math::Log10Op, math::Log1pOp>(op) ||
           isInfinity(*op);
  Type type = getElementTypeOrSelf(op->getResult(0));
  return (type.isF16() && !areFinite<uint16_t>(getData(op), 0x7C00)) ||
         (type.isF32() && !areFinite<uint32_t>(getData(op), 0x7F800000));
}

/// Whether the model shows that a parameter may hold an infinity, in any layer.
static bool isMask(Value parameter, const Provided &provided) {
  auto visit = [&](Value value) {
    Operation *op = value.getDefiningOp();
    if (!op) {
      Value sequence = getSequence(value);
      return sequence ? WalkContinuation::advanceTo(sequence)
                      : WalkContinuation::skip();
    }
    if (op->walk([](Operation *step) {
            return makesMask(step) ? WalkResult::interrupt()
                                   : WalkResult::advance();
          }).wasInterrupted())
      return WalkContinuation::interrupt();
    if (auto constant = dyn_cast<ConstantOp>(op))
      if (ProvideOp provide = provided.lookup(constant.getNameAttr()))
        return WalkContinuation::advanceTo(provide.getValue());
    return WalkContinuation::advanceTo(op->getOperands());
  };
  return walkSlice(parameter, visit).wasInterrupted();
}

bool mid::onlyChooses(Operation *op) {
  if (auto pool = dyn_cast_if_present<PoolOp>(op))
    return pool.getMaximum();
  if (!isa_and_present<MapOp, ReduceOp>(op))
    return isa_and_present<GatherOp>(op);
  auto steps = op->getRegion(0).getOps();
  return getElementTypeOrSelf(op->getResult(0)).isF16() &&
         llvm::none_of(llvm::make_pointer_range(steps), mayOverflowHalf) &&
         llvm::none_of(steps, llvm::IsaPred<arith::BitcastOp>) &&
         llvm::none_of(steps, isInfinity);
}

namespace {
class FiniteMarker {
public:
  FiniteMarker(func::FuncOp function, const InfinitySources &sources)
      : function(function), sources(sources), provided(getProvided(function)) {}

  SetVector<Value> run() &&;

private:
  /// Whether `value` is a row of parameters that is added to a product, and is
  /// no mask.
  bool isBias(Value value, Operation *user) const;
  /// Whether `value` is a part of a tensor whose other parts may be infinite.
  bool isSharedPart(Value value) const;
  /// Whether an infinity can reach `value` that nothing else would report. The
  /// biases on the way become finite, because the host checks those for free.
  bool needsCheck(Value value);
  void check(Value value);
  /// Makes finite the biases whose activations lead to `value`.
  void markActivatedBiases(Value value);

  func::FuncOp function;
  const InfinitySources &sources;
  Provided provided;
  /// It serves as its own worklist.
  SetVector<Value> finite;
};
} // namespace

bool FiniteMarker::isBias(Value value, Operation *user) const {
  auto add = dyn_cast_if_present<AddOp>(user);
  return add && value == add.getRhs() && isUploadedOnce(value) &&
         isOfProducts(add.getLhs()) && !isMask(value, provided);
}

bool FiniteMarker::isSharedPart(Value value) const {
  auto view = value.getDefiningOp<ViewOp>();
  return view &&
         view.getType().getNumElements() <
             view.getSource().getType().getNumElements() &&
         llvm::any_of(
             view.getSource().getUsers(),
             [&](Operation *user) {
               return !isa<ViewOp>(user) ||
                      !finite.contains(user->getResult(0));
             });
}

bool FiniteMarker::needsCheck(Value value) {
  SetVector<Value> reaching;
  reaching.insert(value);
  bool mayBeInfinite = false;
  for (size_t next = 0; next < reaching.size(); ++next) {
    Operation *op = reaching[next].getDefiningOp();
    SmallVector<Value, 2> earlier = sources.lookup(reaching[next]);
    if (onlyChooses(op) || (isPlainArithmetic(op) &&
                            op->getRegion(0).getOps<arith::TruncFOp>().empty()))
      earlier.assign(op->operand_begin(), op->operand_end());
    else if (earlier.empty() && !(op && isAlwaysFinite(op)))
      mayBeInfinite = true;
    // A reduction may also keep its initial value, which is often infinite.
    mayBeInfinite |= isa_and_present<ReduceOp>(op);
    for (Value source : earlier) {
      if (isBias(source, op))
        finite.insert(source);
      if (getElementTypeOrSelf(source).isFloat() && !finite.contains(source))
        reaching.insert(source);
    }
  }
  return mayBeInfinite;
}

void FiniteMarker::markActivatedBiases(Value value) {
  walkSlice(getRoot(value), [&](Value root) {
    if (auto map = root.getDefiningOp<MapOp>())
      return WalkContinuation::advanceTo(
          llvm::map_to_vector(map->getOperands(), getRoot));
    auto add = root.getDefiningOp<AddOp>();
    // A row that is added to scores, which have no weights, is a mask.
    if (add && isBias(add.getRhs(), add) &&
        isParameter(getRoot(add.getLhs()).getDefiningOp()->getOperand(1)))
      finite.insert(add.getRhs());
    return WalkContinuation::skip();
  });
}

/// Whether a repeat iterates over what `use` reads, or over a view of it.
static bool leadsToSequence(OpOperand &use) {
  Operation *user = use.getOwner();
  return isa<ViewOp>(user) ? llvm::any_of(user->getUses(), leadsToSequence)
                           : isIterated(use);
}

void FiniteMarker::check(Value value) {
  // A sequence must come straight from the host, so each member is checked.
  for (OpOperand &use :
       llvm::make_filter_range(value.getUses(), leadsToSequence)) {
    auto repeat = dyn_cast<RepeatOp>(use.getOwner());
    check(repeat ? Value(repeat.getBody()->getArgument(use.getOperandNumber()))
                 : use.getOwner()->getResult(0));
  }
  if (llvm::all_of(value.getUses(), leadsToSequence))
    return;
  OpBuilder builder(function.getContext());
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<MapOp, CastOp>(op)) {
    builder.setInsertionPointAfterValue(value);
    op = MapOp::create(builder, value.getLoc(), value.getType(), value);
    Block *body = builder.createBlock(
        &op->getRegion(0), {}, getElementTypeOrSelf(value), value.getLoc());
    YieldOp::create(builder, value.getLoc(), body->getArguments());
    value.replaceUsesWithIf(op->getResult(0), [&](OpOperand &use) {
      return use.getOwner() != op && !leadsToSequence(use);
    });
    finite.insert(op->getResult(0));
  }
  op->setAttr(kFiniteAttrName, builder.getUnitAttr());
}

SetVector<Value> FiniteMarker::run() && {
  DenseMap<Attribute, SmallVector<Value>> stored;
  function.walk([&](Operation *op) {
    if (isa<StoreOp, StoreAtOp>(op))
      stored[cast<StateAccess>(op).getGlobals()].push_back(op->getOperand(0));
    if ((isProduct(op) || isa<GeluOp>(op)) &&
        getElementTypeOrSelf(op->getOperand(0)).isF16())
      finite.insert_range(op->getOperands());
  });
  auto unit = UnitAttr::get(function.getContext());
  SmallVector<Value> unchecked;
  for (size_t next = 0; next < finite.size(); ++next) {
    Value value = finite[next];
    Operation *op = value.getDefiningOp();
    // State is checked as it is written, and not at each reading.
    if (auto load = dyn_cast_if_present<LoadOp>(op))
      finite.insert_range(stored[load.getGlobals()]);
    if (op && isHostCast(op))
      finite.insert(op->getOperand(0));
    else if (sources.contains(value) && !isSharedPart(value))
      finite.insert_range(sources.at(value));
    else if (!op)
      function.setArgAttr(cast<BlockArgument>(value).getArgNumber(),
                          kFiniteAttrName, unit);
    else if (isa<ConstantOp, LoadOp>(op))
      op->setAttr(kFiniteAttrName, unit);
    else if (getElementTypeOrSelf(value).isF16() && needsCheck(value))
      markActivatedBiases(unchecked.emplace_back(value));
  }
  for (Value value : unchecked)
    check(value);
  return std::move(finite);
}

SetVector<Value> mid::markFiniteOperands(func::FuncOp function,
                                         const InfinitySources &sources) {
  return FiniteMarker(function, sources).run();
}
