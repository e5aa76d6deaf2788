//===- FoldScales.cpp - Folds batch norms into weights --------------------===//

#include "FixedValues.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/Transforms/RecipePasses.h"

#include "mlir/Transforms/RegionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_FOLDSCALESPASS
#include "tile/Dialect/Mid/Transforms/RecipePasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Whether `op` gives the elements of its operand in their order, to within a
/// rounding that the model does not rely on.
static bool isTransparent(Operation *op) {
  if (auto view = dyn_cast_if_present<ViewOp>(op))
    return !rearranges(view.getView().getValue());
  auto rounding = dyn_cast_if_present<arith::TruncFOp>(op);
  return rounding ? isIncidental(rounding) : isa_and_present<arith::ExtFOp>(op);
}

/// Whether `elements` ignore each digit above `width` that `pattern`, which has
/// `width` times as many elements, ignores.
static bool repeatsLike(const Elements &elements, const Elements &pattern,
                        int64_t width = 1) {
  Index places = pattern.getDigits().getBroadcastBoundaries();
  for (size_t run = 0; run < places.size(); run += 2) {
    int64_t inner = std::max(places[run], width), outer = places[run + 1];
    if (inner < outer && (inner % width != 0 ||
                          !elements.isUniform(inner / width, outer / width)))
      return false;
  }
  return true;
}

namespace {
/// An op that scales or shifts a value by a fixed one.
struct Link {
  Operation *op;
  Value fixed;

  static std::optional<Link> match(Operation *op, const FixedValues &fixed);

  bool scales() const { return isa<arith::MulFOp, arith::DivFOp>(op); }
  Value getInput() const { return op->getOperand(op->getOperand(0) == fixed); }
};

/// Links of which each is the only reader of the one before, and that are all
/// by the same channels.
class Chain {
public:
  Chain(Link first, const FixedValues &fixed);

  ArrayRef<Link> getLinks() const { return links; }
  Value getResult() const { return links.back().op->getResult(0); }
  /// Whether it scales by a tensor, and whether that divides by a root.
  bool hasScale() const;
  bool isNorm() const;

  /// The weights of the contraction before it, if they can take its scale.
  OpOperand *findWeights() const;
  /// Replaces its result, and scales the `weights` if there are any.
  void fold(RewriterBase &rewriter, OpOperand *weights) const;

private:
  bool takes(const Link &link) const;

  const FixedValues &fixed;
  SmallVector<Link> links;
  /// The first fixed value that is no number.
  Elements channels;
};
} // namespace

std::optional<Link> Link::match(Operation *op, const FixedValues &fixed) {
  using namespace arith;
  if (!isa<AddFOp, SubFOp, MulFOp, DivFOp>(op) || !isElementwise(op) ||
      !isa<Float16Type, Float32Type>(getElementTypeOrSelf(op->getResult(0))))
    return std::nullopt;
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  if (fixed.contains(lhs) && isa<AddFOp, MulFOp>(op))
    std::swap(lhs, rhs);
  if (fixed.contains(lhs) || !fixed.contains(rhs))
    return std::nullopt;
  return Link{op, rhs};
}

bool Chain::takes(const Link &link) const {
  constexpr double kLargestFactor = 16;
  Elements elements = link.fixed;
  if (std::optional<double> number = elements.getReal())
    return std::abs(*number) <= kLargestFactor &&
           (!link.scales() || std::abs(*number) >= 1 / kLargestFactor);
  return !channels || repeatsLike(elements, channels);
}

Chain::Chain(Link first, const FixedValues &fixed) : fixed(fixed) {
  for (std::optional<Link> link = first; link && takes(*link);) {
    links.push_back(*link);
    if (!channels && !Elements(link->fixed).getNumber())
      channels = link->fixed;
    Operation *next = link->op;
    do
      next = next->hasOneUse() ? *next->user_begin() : nullptr;
    while (isTransparent(next));
    link = next && next->getBlock() == first.op->getBlock()
               ? Link::match(next, fixed)
               : std::nullopt;
  }
}

bool Chain::hasScale() const {
  return llvm::any_of(links, [](const Link &link) {
    return link.scales() && !Elements(link.fixed).getNumber();
  });
}

bool Chain::isNorm() const {
  return llvm::any_of(links, [&](const Link &link) {
    return link.scales() && fixed.hasRoot(link.fixed);
  });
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

OpOperand *Chain::findWeights() const {
  Value sums = links.front().getInput();
  while (sums.hasOneUse() && isTransparent(sums.getDefiningOp()))
    sums = sums.getDefiningOp()->getOperand(0);
  auto product = sums.getDefiningOp<ContractOp>();
  if (!product || !sums.hasOneUse() ||
      product->getBlock() != links.front().op->getBlock())
    return nullptr;
  for (OpOperand &factor : product->getOpOperands())
    if (fixed.contains(factor.get()) && isOwnParameter(factor.get()) &&
        repeatsLike(channels, factor.get(), getShapeOf(factor.get()).back()))
      return &factor;
  return nullptr;
}

void Chain::fold(RewriterBase &rewriter, OpOperand *weights) const {
  using namespace arith;
  Operation *last = links.back().op;
  rewriter.setInsertionPoint(last);
  FlatBuilder flat(rewriter, last->getLoc());
  Type single = rewriter.getF32Type();
  Value scale = flat.real(single, channels.size(), 1), shift;
  for (const Link &link : links) {
    Value by = flat.get(link.fixed, single);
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

  Value scaled;
  if (weights) {
    Operation *product = weights->getOwner();
    int64_t width = getShapeOf(weights->get()).back();
    Value folded = flat.getLike(
        flat.apply<MulFOp>(weights->get(), Elements(scale).stretch(width)),
        weights->get());
    Operation *moved = rewriter.clone(*product);
    moved->setOperand(weights->getOperandNumber(), folded);
    scaled = moved->getResult(0);
  } else {
    scaled = flat.apply<MulFOp>(links.front().getInput(), scale);
  }
  // A bias has the type of the result, as a frontend would write it.
  if (shift)
    scaled = flat.apply<AddFOp>(
        scaled, flat.convert(shift, getElementTypeOrSelf(getResult())));
  rewriter.replaceAllOpUsesWith(last, flat.getLike(scaled, getResult()));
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
    FixedValues fixed(function);
    SmallVector<std::pair<Chain, OpOperand *>, 0> folds;
    DenseSet<Operation *> linked;
    function.walk([&](Operation *op) {
      std::optional<Link> first = Link::match(op, fixed);
      if (!first || linked.contains(op))
        return;
      Chain chain(*first, fixed);
      for (const Link &link : chain.getLinks())
        linked.insert(link.op);
      if (!chain.hasScale())
        return;
      OpOperand *weights = chain.findWeights();
      bool isWorthwhile =
          weights ? chain.isNorm() ||
                        (residuals && joinsResidual(chain.getResult(), fixed))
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
