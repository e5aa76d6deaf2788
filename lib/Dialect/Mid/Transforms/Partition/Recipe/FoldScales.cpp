//===- FoldScales.cpp - Folds batch norms into weights --------------------===//

#include "FixedValues.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/Transforms/RecipePasses.h"
#include "tile/Target/Layout/Permutations.h"

#include "mlir/Transforms/RegionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_FOLDSCALESPASS
#include "tile/Dialect/Mid/Transforms/RecipePasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
/// The permutations on the way from one value to another.
class Reordering {
public:
  /// Adds `op` if it gives the elements of its operand, in any order, and to
  /// within a rounding that the model does not rely on.
  bool append(Operation *op);

  Elements apply(Elements elements) const {
    for (const Strides &order : orders)
      elements = elements.view(order);
    return elements;
  }
  Elements undo(Elements elements) const {
    for (const Strides &order : llvm::reverse(orders))
      elements = elements.view(*invert(order));
    return elements;
  }

private:
  SmallVector<Strides, 0> orders;
};

/// An op that scales or shifts a value by a fixed one.
struct Link {
  Operation *op;
  Value fixed;
  /// Its elements, in the order of the first link of the chain.
  Elements by;

  static std::optional<Link> match(Operation *op, const FixedValues &fixed);

  bool scales() const { return isa<arith::MulFOp, arith::DivFOp>(op); }
  Value getInput() const { return op->getOperand(op->getOperand(0) == fixed); }
};

/// A factor of the product before a chain, which can take its scale.
struct Weights {
  OpOperand *operand;
  /// For each of its elements, the position of a sum that it goes into.
  Strides sums;
  /// From the product to the chain.
  Reordering reordering;
};

/// Links of which each is the only reader of the one before, and that are all
/// by the same channels.
class Chain {
public:
  Chain(Link first, const FixedValues &fixed);

  ArrayRef<Link> getLinks() const { return links; }
  Value getResult() const { return links.back().op->getResult(0); }
  /// Whether it scales by a tensor, and whether that is a norm's.
  bool hasScale() const;
  bool isNorm() const;
  /// Whether it scales by numbers alone, which leave a value somewhat smaller.
  bool shrinks() const;

  std::optional<Weights> findWeights() const;
  /// Replaces its result, and scales the `weights` if there are any.
  void fold(RewriterBase &rewriter,
            const std::optional<Weights> &weights) const;

private:
  bool takes(const Link &link) const;

  const FixedValues &fixed;
  SmallVector<Link, 0> links;
  /// From the first link to the last.
  Reordering reordering;
  /// The first fixed value that is no number, or else the first.
  Elements channels;
};
} // namespace

bool Reordering::append(Operation *op) {
  if (auto rounding = dyn_cast<arith::TruncFOp>(op))
    return isIncidental(rounding);
  auto view = dyn_cast<ViewOp>(op);
  if (!view)
    return isa<arith::ExtFOp>(op);
  if (!rearranges(view.getView().getValue()))
    return true;
  std::optional<Strides> order = view.getView().getValue().getStrides();
  if (!order || !invert(*order) ||
      order->size() != view.getSource().getType().getNumElements())
    return false;
  orders.push_back(*order);
  return true;
}

std::optional<Link> Link::match(Operation *op, const FixedValues &fixed) {
  using namespace arith;
  if (!isa<AddFOp, SubFOp, MulFOp, DivFOp>(op) || !isElementwise(op) ||
      !hasCardFloats(op->getResult(0)))
    return std::nullopt;
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  if (fixed.contains(lhs) && isa<AddFOp, MulFOp>(op))
    std::swap(lhs, rhs);
  if (fixed.contains(lhs) || !fixed.contains(rhs))
    return std::nullopt;
  return Link{op, rhs, rhs};
}

/// Whether `elements` ignore each digit that `pattern` ignores.
static bool repeatsLike(const Elements &elements, const Elements &pattern) {
  Index places = pattern.getDigits().getBroadcastBoundaries();
  for (size_t run = 0; run < places.size(); run += 2)
    if (!elements.isUniform(places[run], places[run + 1]))
      return false;
  return true;
}

static constexpr double kLargestFactor = 16;

bool Chain::takes(const Link &link) const {
  if (std::optional<double> number = link.by.getReal())
    return std::abs(*number) <= kLargestFactor &&
           (!link.scales() || std::abs(*number) >= 1 / kLargestFactor);
  return !channels || repeatsLike(link.by, channels);
}

Chain::Chain(Link first, const FixedValues &fixed) : fixed(fixed) {
  Reordering ahead;
  for (std::optional<Link> link = first; link && takes(*link);) {
    links.push_back(*link);
    reordering = ahead;
    if (!channels && !link->by.getNumber())
      channels = link->by;
    Operation *next = link->op;
    do
      next = next->hasOneUse() ? *next->user_begin() : nullptr;
    while (next && ahead.append(next));
    link = next && next->getBlock() == first.op->getBlock()
               ? Link::match(next, fixed)
               : std::nullopt;
    if (link)
      link->by = ahead.undo(link->by);
  }
  if (!channels)
    channels = first.by;
}

bool Chain::hasScale() const {
  return llvm::any_of(links, [](const Link &link) {
    return link.scales() && !link.by.getNumber();
  });
}

bool Chain::isNorm() const {
  return llvm::any_of(links, [&](const Link &link) {
    return link.scales() && fixed.hasSafeRoot(link.fixed);
  });
}

bool Chain::shrinks() const {
  double factor = 1;
  for (const Link &link : links) {
    if (!link.scales())
      continue;
    std::optional<double> number = link.by.getReal();
    if (!number)
      return false;
    factor *= isa<arith::DivFOp>(link.op) ? 1 / *number : *number;
  }
  return std::abs(factor) < 1 && std::abs(factor) >= 1 / kLargestFactor;
}

/// Whether `factor` reads each element of a parameter that nothing else reads,
/// so that scaling it takes no more memory.
static bool isOwnParameter(Value factor) {
  Elements weights = factor;
  int64_t distinct = 1;
  Strides digits = weights.getDigits();
  for (auto [extent, stride] : llvm::zip(digits.extents, digits.strides))
    distinct *= stride == 0 ? 1 : extent;
  for (; getRoot(factor) != factor;
       factor = factor.getDefiningOp()->getOperand(0))
    if (!factor.hasOneUse())
      return false;
  return factor.hasOneUse() && weights.isParameter() &&
         isa<Float16Type, BFloat16Type, Float32Type>(
             getElementTypeOrSelf(factor)) &&
         distinct <= getNumElements(getShapeOf(factor));
}

/// For each element of a product's `factor`, the position of a sum that it goes
/// into. Nothing, unless all its sums have the same one of the `channels`.
static std::optional<Strides> findSums(OpOperand &factor,
                                       const Elements &channels) {
  Operation *product = factor.getOwner();
  ArrayRef<int64_t> own = getShapeOf(factor.get());
  if (isa<ContractOp>(product))
    return Strides{0, Shape(own), {1, 0}};

  ArrayRef<int64_t> shape = getShapeOf(product->getResult(0));
  int64_t columns = shape.back(), matrix = shape.end()[-2] * columns;
  int64_t batch = channels.size() / matrix;
  if (factor.getOperandNumber() == 1 && channels.isUniform(columns, matrix))
    return Strides{0,
                   {batch, getNumElements(own) / batch / columns, columns},
                   {matrix, 0, 1}};
  if (factor.getOperandNumber() == 0 && isa<GemmOp>(product) &&
      channels.isUniform(1, columns))
    return Strides{
        0, {getNumElements(own) / own.back(), own.back()}, {columns, 0}};
  return std::nullopt;
}

std::optional<Weights> Chain::findWeights() const {
  SmallVector<Operation *> between;
  Value sums = links.front().getInput();
  for (; sums.hasOneUse() && sums.getDefiningOp() &&
         Reordering().append(sums.getDefiningOp());
       sums = between.back()->getOperand(0))
    between.push_back(sums.getDefiningOp());
  Operation *product = sums.getDefiningOp();
  if (!isa_and_present<ContractOp, ConvOp, GemmOp>(product) ||
      !sums.hasOneUse() || product->getBlock() != links.front().op->getBlock())
    return std::nullopt;
  // The scale of FP8 was chosen for the weights as they are.
  if (product->getInherentAttr("fp8_scale").value_or(nullptr))
    return std::nullopt;
  // Sums that start from a bias do not scale with the weights.
  if (auto gemm = dyn_cast<GemmOp>(product); gemm && gemm.getBias())
    return std::nullopt;

  Reordering toChain;
  for (Operation *op : llvm::reverse(between))
    toChain.append(op);
  Elements ofSums = toChain.undo(channels);
  for (OpOperand &factor : product->getOpOperands())
    if (std::optional<Strides> positions = findSums(factor, ofSums);
        positions && fixed.contains(factor.get()) &&
        isOwnParameter(factor.get()) &&
        repeatsLike(ofSums.view(*positions), factor.get()))
      return Weights{&factor, *positions, toChain};
  return std::nullopt;
}

void Chain::fold(RewriterBase &rewriter,
                 const std::optional<Weights> &weights) const {
  using namespace arith;
  Operation *last = links.back().op;
  rewriter.setInsertionPoint(last);
  FlatBuilder flat(rewriter, last->getLoc());
  Type single = rewriter.getF32Type();
  Value scale = flat.real(single, channels.size(), 1), shift;
  for (const Link &link : links) {
    Value by = flat.get(link.by, single);
    auto apply = [&](Value value) {
      return rewriter
          .create(link.op->getLoc(), link.op->getName().getIdentifier(),
                  {value, by}, by.getType())
          ->getResult(0);
    };
    if (link.scales())
      scale = apply(scale);
    if (shift)
      shift = apply(shift);
    else if (!link.scales())
      shift = isa<AddFOp>(link.op) ? by : flat.apply<NegFOp>(single, {by});
  }

  Elements scaled;
  if (weights) {
    auto &[factor, sums, toChain] = *weights;
    Value folded = flat.getLike(
        flat.apply<MulFOp>(factor->get(), toChain.undo(scale).view(sums)),
        factor->get());
    Operation *moved = rewriter.clone(*factor->getOwner());
    moved->setOperand(factor->getOperandNumber(), folded);
    scaled = toChain.apply(moved->getResult(0));
  } else {
    scaled = flat.apply<MulFOp>(links.front().getInput(), scale);
  }
  // A bias has the type of the result, as a frontend would write it.
  if (shift)
    scaled = flat.apply<AddFOp>(
        scaled, flat.convert(shift, getElementTypeOrSelf(getResult())));
  rewriter.replaceAllOpUsesWith(
      last, flat.getLike(reordering.apply(scaled), getResult()));
}

/// Whether `value` is only added to another that depends on the inputs.
static bool joinsResidual(Value value, const FixedValues &fixed) {
  while (value.hasOneUse() && isa<ViewOp>(*value.user_begin()))
    value = value.user_begin()->getResult(0);
  return value.hasOneUse() && isa<arith::AddFOp>(*value.user_begin()) &&
         llvm::none_of(value.user_begin()->getOperands(),
                       [&](Value operand) { return fixed.contains(operand); });
}

namespace {
struct FoldScalesPass : mid::impl::FoldScalesPassBase<FoldScalesPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isEntry(function) || !function.getBody().hasOneBlock())
      return;
    // A norm belongs to its weights, but another scale may belong to one entry
    // point, and the weights would then be stored twice.
    bool foldsOthers =
        beyondNorms && function->getBlock()->getOps<EntryPointOp>().empty();
    FixedValues fixed(function);
    SmallVector<std::pair<Chain, std::optional<Weights>>, 0> folds;
    DenseSet<Operation *> linked;
    function.walk([&](Operation *op) {
      std::optional<Link> first = Link::match(op, fixed);
      if (!first || linked.contains(op))
        return;
      Chain chain(*first, fixed);
      for (const Link &link : chain.getLinks())
        linked.insert(link.op);
      if (!chain.hasScale() && !chain.shrinks())
        return;
      std::optional<Weights> weights = chain.findWeights();
      if (weights && !narrowWeights &&
          !getElementTypeOrSelf(weights->operand->get()).isF32())
        weights.reset();
      bool isMild = chain.shrinks() || joinsResidual(chain.getResult(), fixed);
      bool isWorthwhile =
          weights ? chain.isNorm() || (foldsOthers && isMild)
                  : chain.isNorm() && chain.getLinks().size() > 2 &&
                        getElementTypeOrSelf(chain.getResult()).isF32();
      if (isWorthwhile)
        folds.emplace_back(std::move(chain), weights);
    });
    IRRewriter rewriter(&getContext());
    for (const auto &[chain, weights] : folds)
      chain.fold(rewriter, weights);
    (void)runRegionDCE(rewriter, function.getBody());
  }
};
} // namespace
