//===- JoinInsertions.cpp - Builds a tensor once, not once for each part --===//
//
// Each insertion or concatenation writes its whole result, so a chain that
// fills a tensor part by part would cost the square of its length.
//
//===----------------------------------------------------------------------===//

#include "Mosaic.h"
#include "Rewriting.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace tile::frontend {
#define GEN_PASS_DEF_JOININSERTIONSPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

using Numbers = SmallVector<int64_t>;

/// The most links that stay as they are, unless they just fill their tensor.
constexpr size_t kShortChain = 4;

static ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

namespace {
struct Slice {
  Box box;
  /// 1 where the size is.
  Numbers strides;
};
} // namespace

/// The elements that an insertion or an extraction names in a tensor of
/// `shape`, if they are known and lie in it.
static std::optional<Slice> getSlice(Operation *op, ArrayRef<int64_t> shape) {
  Slice slice{{{}, Numbers(shape.size(), 1)}, Numbers(shape.size(), 1)};
  if (isa<tensor::InsertSliceOp, tensor::ExtractSliceOp>(op)) {
    auto sliced = cast<OffsetSizeAndStrideOpInterface>(op);
    slice = {
        {Numbers(sliced.getStaticOffsets()), Numbers(sliced.getStaticSizes())},
        Numbers(sliced.getStaticStrides())};
  } else if (isa<tensor::InsertOp, tensor::ExtractOp>(op)) {
    for (Value index : op->getOperands().take_back(shape.size()))
      slice.box.offsets.push_back(getConstantIntValue(index).value_or(-1));
  } else {
    return std::nullopt;
  }
  // What is not known is negative.
  for (auto [offset, size, stride, extent] : llvm::zip_equal(
           slice.box.offsets, slice.box.sizes, slice.strides, shape)) {
    stride = size == 1 ? 1 : stride;
    if (offset < 0 || offset >= extent || size < 1 || stride < 1 ||
        size - 1 > (extent - 1 - offset) / stride)
      return std::nullopt;
  }
  return slice;
}

namespace {
/// Sees each dimension that is written with a stride as rows of that length, in
/// which such a slice is a column.
class Folding {
public:
  Folding() = default;
  Folding(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides);

  bool isTrivial() const { return folded.size() == shape.size(); }
  std::optional<Box> findBox(Operation *access) const;
  Value fold(ImplicitLocOpBuilder &builder, Value tensor) const;
  Value unfold(ImplicitLocOpBuilder &builder, Value tensor) const;

private:
  Numbers shape, strides, folded;
  SmallVector<ReassociationIndices> groups;
};
} // namespace

Folding::Folding(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides)
    : shape(shape), strides(strides) {
  for (auto [extent, stride] : llvm::zip_equal(shape, strides)) {
    int64_t first = folded.size();
    folded.push_back(llvm::divideCeil(extent, stride));
    if (stride > 1)
      folded.push_back(stride);
    groups.push_back(llvm::to_vector<2>(llvm::seq(first, std::ssize(folded))));
  }
}

std::optional<Box> Folding::findBox(Operation *access) const {
  std::optional<Slice> slice = getSlice(access, shape);
  if (!slice)
    return std::nullopt;
  Box box;
  for (auto [offset, size, own, stride] : llvm::zip_equal(
           slice->box.offsets, slice->box.sizes, slice->strides, strides)) {
    if (size > 1 && own != stride)
      return std::nullopt;
    box.offsets.push_back(offset / stride);
    box.sizes.push_back(size);
    if (stride > 1) {
      box.offsets.push_back(offset % stride);
      box.sizes.push_back(1);
    }
  }
  return box;
}

Value Folding::fold(ImplicitLocOpBuilder &builder, Value tensor) const {
  if (isTrivial())
    return tensor;
  auto type = cast<RankedTensorType>(tensor.getType());
  for (auto [dim, extent, stride] : llvm::enumerate(shape, strides)) {
    if (extent % stride == 0)
      continue;
    Numbers rest(getShape(tensor));
    rest[dim] = stride - extent % stride;
    Value padding =
        tensor::EmptyOp::create(builder, rest, type.getElementType());
    tensor =
        tensor::ConcatOp::create(builder, dim, ValueRange{tensor, padding});
  }
  return tensor::ExpandShapeOp::create(builder, type.clone(folded), tensor,
                                       groups);
}

Value Folding::unfold(ImplicitLocOpBuilder &builder, Value tensor) const {
  if (isTrivial())
    return tensor;
  using Indices = SmallVector<OpFoldResult>;
  return builder.createOrFold<tensor::ExtractSliceOp>(
      tensor::CollapseShapeOp::create(builder, tensor, groups),
      Indices(shape.size(), builder.getIndexAttr(0)),
      getAsIndexOpFoldResult(builder.getContext(), shape),
      Indices(shape.size(), builder.getIndexAttr(1)));
}

//===----------------------------------------------------------------------===//
// Chains
//===----------------------------------------------------------------------===//

namespace {
struct Link {
  Operation *op;
  /// Through which it takes the link before it, or the tensor to start from.
  OpOperand *carried;
  /// The slices that are taken of its result, unless it is the last.
  SmallVector<std::pair<Operation *, Box>, 1> reads = {};
};

/// Insertions, or concatenations, each of which takes the result of the last.
/// Nothing else reads more of those results than a known slice.
class Chain {
public:
  /// Follows the chain from `first`, as far as links that are not `taken`.
  Chain(Operation *first, DenseSet<Operation *> &taken);

  bool isWorthJoining() const;
  void join();

private:
  bool concatenates() const { return isa<tensor::ConcatOp>(links.front().op); }
  /// The use by which the chain goes on, or null. Notes the reads before it.
  OpOperand *findNext(const DenseSet<Operation *> &taken);
  /// Where the result of each concatenation lies in that of the last.
  SmallVector<Numbers> findOrigins() const;

  SmallVector<Link> links;
  Folding folding;
};
} // namespace

static bool isInsertion(Operation *op) {
  return isa<tensor::InsertSliceOp, tensor::InsertOp>(op);
}

static Folding getPlainFolding(Value tensor) {
  return {getShape(tensor), Numbers(getShape(tensor).size(), 1)};
}

static bool canBeLink(Operation *op) {
  auto isFilled = [](Value value) {
    auto type = dyn_cast<ShapedType>(value.getType());
    return !type || (type.hasStaticShape() && type.getNumElements() > 0);
  };
  return (isInsertion(op) || isa<tensor::ConcatOp>(op)) &&
         isFilled(op->getResult(0)) &&
         llvm::all_of(op->getOperands(), isFilled) &&
         (!isInsertion(op) || getSlice(op, getShape(op->getResult(0))));
}

Chain::Chain(Operation *first, DenseSet<Operation *> &taken) {
  links.push_back({first, nullptr});
  if (ArrayRef<int64_t> shape = getShape(first->getResult(0));
      !concatenates()) {
    links.back().carried = &first->getOpOperand(1);
    folding = {shape, getSlice(first, shape)->strides};
  }
  while (OpOperand *next = findNext(taken)) {
    links.push_back({next->getOwner(), next});
    taken.insert(next->getOwner());
  }
}

OpOperand *Chain::findNext(const DenseSet<Operation *> &taken) {
  Value result = links.back().op->getResult(0);
  if (concatenates())
    folding = getPlainFolding(result);
  OpOperand *next = nullptr;
  decltype(Link::reads) reads;
  for (OpOperand &use : result.getUses()) {
    Operation *user = use.getOwner();
    if (isa<tensor::ExtractSliceOp, tensor::ExtractOp>(user)) {
      std::optional<Box> box = folding.findBox(user);
      if (!box)
        return nullptr;
      reads.emplace_back(user, std::move(*box));
      continue;
    }
    if (next || taken.contains(user) || !canBeLink(user) ||
        user->getBlock() != result.getParentBlock() ||
        isInsertion(user) == concatenates() ||
        (isInsertion(user) &&
         (use.getOperandNumber() != 1 || !folding.findBox(user))))
      return nullptr;
    next = &use;
  }
  if (next)
    links.back().reads = std::move(reads);
  return next;
}

bool Chain::isWorthJoining() const {
  if (concatenates())
    return links.size() > kShortChain;
  Value start = links.front().carried->get();
  bool isRead =
      llvm::any_of(links, [](const Link &link) { return !link.reads.empty(); });
  // State is updated in place, and read where it lies.
  if (isRead && start.getDefiningOp<ml_program::GlobalLoadOp>())
    return false;
  if (links.size() > kShortChain)
    return true;
  int64_t written = 0;
  for (const Link &link : links)
    written += llvm::product_of(folding.findBox(link.op)->sizes);
  return !isRead && folding.isTrivial() &&
         written == llvm::product_of(getShape(start));
}

SmallVector<Numbers> Chain::findOrigins() const {
  SmallVector<Numbers> origins(
      links.size(), Numbers(getShape(links.back().op->getResult(0)).size()));
  for (size_t number = links.size() - 1; concatenates() && number > 0;
       --number) {
    auto concat = cast<tensor::ConcatOp>(links[number].op);
    origins[number - 1] = origins[number];
    for (Value before : concat.getInputs().take_front(
             links[number].carried->getOperandNumber()))
      origins[number - 1][concat.getDim()] += getShape(before)[concat.getDim()];
  }
  return origins;
}

static void writeOperands(Mosaic &mosaic, const Link &link, Numbers origin) {
  size_t dim = cast<tensor::ConcatOp>(link.op).getDim();
  for (OpOperand &operand : link.op->getOpOperands()) {
    Numbers sizes(getShape(operand.get()));
    if (&operand != link.carried)
      mosaic.write({origin, sizes}, operand.get());
    origin[dim] += sizes[dim];
  }
}

/// What `insertion` writes, as a tensor.
static Value getInserted(ImplicitLocOpBuilder &builder, Operation *insertion) {
  Value source = insertion->getOperand(0);
  if (isa<tensor::InsertSliceOp>(insertion))
    return source;
  return tensor::FromElementsOp::create(
      builder, RankedTensorType::get({}, source.getType()), source);
}

static void forwardRead(ImplicitLocOpBuilder &builder, Mosaic &mosaic,
                        Operation *read, const Box &box) {
  Value result = read->getResult(0);
  result.replaceAllUsesWith(
      isa<tensor::ExtractSliceOp>(read)
          ? mosaic.read(box, getShape(result))
          : tensor::ExtractOp::create(builder, mosaic.read(box, {}),
                                      ValueRange()));
}

/// Leaves the links and their reads without uses.
void Chain::join() {
  Value last = links.back().op->getResult(0);
  ImplicitLocOpBuilder builder(last.getLoc(), links.front().op);
  Mosaic mosaic(builder,
                concatenates()
                    ? tensor::EmptyOp::create(builder, getShape(last),
                                              getElementTypeOrSelf(last))
                    : folding.fold(builder, links.front().carried->get()));
  for (auto [link, origin] : llvm::zip_equal(links, findOrigins())) {
    builder.setInsertionPoint(link.op);
    builder.setLoc(link.op->getLoc());
    if (concatenates())
      writeOperands(mosaic, link, origin);
    else
      mosaic.write(*folding.findBox(link.op), getInserted(builder, link.op));
    for (auto &[read, box] : link.reads) {
      for (auto [offset, shift] : llvm::zip(box.offsets, origin))
        offset += shift;
      builder.setLoc(read->getLoc());
      forwardRead(builder, mosaic, read, box);
    }
  }
  last.replaceAllUsesWith(folding.unfold(builder, mosaic.readAll()));
}

/// Returns whether there were any.
static bool joinChains(func::FuncOp function) {
  SmallVector<Operation *> candidates;
  function.walk([&](Operation *op) {
    if (canBeLink(op))
      candidates.push_back(op);
  });
  DenseSet<Operation *> taken;
  bool hasJoined = false;
  for (Operation *first : candidates) {
    if (!taken.insert(first).second)
      continue;
    if (Chain chain(first, taken); chain.isWorthJoining()) {
      chain.join();
      hasJoined = true;
    }
  }
  return hasJoined;
}

namespace {
struct JoinInsertions : frontend::impl::JoinInsertionsPassBase<JoinInsertions> {
  void runOnOperation() override {
    // PyTorch writes `x[i, j] = y` by taking out a row and putting it back, so
    // each round may bare the chains of one more dimension.
    constexpr int kMostRounds = 4;
    for (int round = 0; round < kMostRounds && joinChains(getOperation());
         ++round)
      rewriteGreedily(getOperation(), {});
  }
};
} // namespace
