//===- JoinInsertions.cpp - Turns chains of insertions into concatenations ===//
//
// Each tensor.insert_slice rewrites its whole tensor, so a chain that fills one
// slice by slice would cost the square of its length.
//
//===----------------------------------------------------------------------===//

#include "Rewriting.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <map>

namespace tile::frontend {
#define GEN_PASS_DEF_JOININSERTIONSPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

/// The most insertions that stay as they are if they leave gaps.
constexpr size_t kShortChain = 4;

/// The one dimension in which `insertion` does not span its tensor, if all
/// about it is known.
static std::optional<unsigned>
getCutDimension(tensor::InsertSliceOp insertion) {
  if (insertion->getNumOperands() > 2 || !insertion.hasUnitStride() ||
      !insertion.getType().hasStaticShape())
    return std::nullopt;
  SmallVector<unsigned> cut;
  for (auto [dim, size] : llvm::enumerate(insertion.getStaticSizes()))
    if (size != insertion.getType().getDimSize(dim))
      cut.push_back(dim);
  return cut.size() == 1 ? std::optional(cut.front()) : std::nullopt;
}

namespace {
/// Insertions along one dimension that do not overlap, each into the last.
struct Chain {
  /// Follows the chain back from `last`, while nothing else reads it.
  Chain(tensor::InsertSliceOp last, unsigned dim) : dim(dim) {
    tensor::InsertSliceOp link = last;
    while (link && (link == last || link->hasOneUse()) &&
           getCutDimension(link) == dim && !overlaps(link)) {
      links.push_back(link);
      byOffset[link.getStaticOffset(dim)] = link;
      written += link.getStaticSize(dim);
      link = link.getDest().getDefiningOp<tensor::InsertSliceOp>();
    }
  }

  int64_t getEnd(tensor::InsertSliceOp link) const {
    return link.getStaticOffset(dim) + link.getStaticSize(dim);
  }

  bool overlaps(tensor::InsertSliceOp link) const {
    auto after = byOffset.lower_bound(getEnd(link));
    return after != byOffset.begin() &&
           getEnd(std::prev(after)->second) > link.getStaticOffset(dim);
  }

  unsigned dim;
  /// From the last to the first.
  SmallVector<tensor::InsertSliceOp> links;
  std::map<int64_t, tensor::InsertSliceOp> byOffset;
  int64_t written = 0;
};
} // namespace

/// What `insertion` inserts, with the extents of 1 that it may lack.
static Value getFullRankSource(OpBuilder &builder,
                               tensor::InsertSliceOp insertion) {
  RankedTensorType type = insertion.getType().clone(insertion.getStaticSizes());
  if (type == insertion.getSourceType())
    return insertion.getSource();
  return tensor::ExpandShapeOp::create(
      builder, insertion.getLoc(), type, insertion.getSource(),
      *getReassociationIndicesForReshape(insertion.getSourceType(), type));
}

static LogicalResult joinChain(tensor::InsertSliceOp last,
                               PatternRewriter &rewriter) {
  std::optional<unsigned> dim = getCutDimension(last);
  if (!dim)
    return failure();
  Chain chain(last, *dim);
  ArrayRef<int64_t> shape = last.getType().getShape();
  if (chain.written < shape[*dim] && chain.links.size() <= kShortChain)
    return failure();

  SmallVector<Value> parts;
  auto keep = [&](int64_t begin, int64_t end) {
    if (begin == end)
      return;
    SmallVector<OpFoldResult> offsets = last.getMixedOffsets();
    SmallVector<OpFoldResult> sizes = last.getMixedSizes();
    offsets[*dim] = rewriter.getIndexAttr(begin);
    sizes[*dim] = rewriter.getIndexAttr(end - begin);
    parts.push_back(tensor::ExtractSliceOp::create(
        rewriter, last.getLoc(), chain.links.back().getDest(), offsets, sizes,
        last.getMixedStrides()));
  };
  int64_t reached = 0;
  for (auto [offset, link] : chain.byOffset) {
    keep(reached, offset);
    parts.push_back(getFullRankSource(rewriter, link));
    reached = chain.getEnd(link);
  }
  keep(reached, shape[*dim]);
  rewriter.replaceOpWithNewOp<tensor::ConcatOp>(last, *dim, parts);
  for (tensor::InsertSliceOp link : llvm::drop_begin(chain.links))
    rewriter.eraseOp(link);
  return success();
}

namespace {
struct JoinInsertions : frontend::impl::JoinInsertionsPassBase<JoinInsertions> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(joinChain);
    // From the bottom up, each chain is met at its end.
    (void)applyPatternsGreedily(
        getOperation(), std::move(patterns),
        GreedyRewriteConfig().setUseTopDownTraversal(false));
  }
};
} // namespace
