//===- SoftmaxModels.cpp - Plans the two halves of a softmax --------------===//

#include "Models.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

static constexpr ScalarType kF16 = ScalarType::F16;

static Layout toLeft(const Layout &layout, ScalarType type, bool zeroPadding) {
  return withOrder(layout, StorageOrder::left(getGrain(type)), zeroPadding);
}

static OpKernels::Matrices getMatrices(const Shard &shard) {
  ArrayRef<int64_t> shape = shard.padded;
  return {getNumElements(shape.drop_back(2)), shape.end()[-2], shape.back()};
}

namespace {
struct SoftmaxExpRule {
  static std::optional<Signature> derive(SoftmaxExpOp, const Layout &anchor,
                                         const Choice &choice) {
    if (anchor.getRank() < 2 || anchor.dims.back().size() > 1)
      return std::nullopt;
    ScalarType type = choice.fp8Scale ? ScalarType::F8 : kF16;
    Layout scores = toLeft(anchor, kF16, /*zeroPadding=*/false);
    scores.dims.back().pad = getGrain(type);
    return Signature{{{toLeft(anchor, type, /*zeroPadding=*/true), type},
                      getStatisticsForm(anchor)},
                     {{scores, kF16}},
                     choice.fp8Scale};
  }

  static Calls getCalls(SoftmaxExpOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return kernels.softmaxExp(getMatrices(shard),
                              {.keys = shard.extents.back(),
                               .scale = op.getScale().convertToFloat(),
                               .isFinite = op.getFinite(),
                               .isGuarded = op.getGuarded(),
                               .fp8Scale = signature.fp8Scale});
  }
};

struct SoftmaxDivideRule {
  static std::optional<Signature> derive(SoftmaxDivideOp, const Layout &anchor,
                                         const Choice &choice) {
    if (anchor.getRank() < 2 || choice.fp8Scale)
      return std::nullopt;
    // Whole 64-bit words keep every row and matrix aligned.
    return Signature{{{toRowMajor(anchor, 4), kF16}},
                     {{toLeft(anchor, kF16, /*zeroPadding=*/false), kF16},
                      getStatisticsForm(anchor)}};
  }

  static Calls getCalls(SoftmaxDivideOp, OpKernels &kernels, const Signature &,
                        const Shard &shard) {
    return kernels.softmaxDivide(getMatrices(shard));
  }
};
} // namespace

void mid::attachSoftmaxModels(MLIRContext &context) {
  attachRule<SoftmaxExpOp, SoftmaxExpRule>(context);
  attachRule<SoftmaxDivideOp, SoftmaxDivideRule>(context);
}
