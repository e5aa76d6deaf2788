//===- ElementwiseModels.cpp - Plans add, gelu and the casts --------------===//

#include "Computations.h"
#include "Models.h"

#include "tile/Planner/StepCalls.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

static constexpr ScalarType kF16 = ScalarType::F16;
/// The kernels work on 64-bit words of F16.
static constexpr int64_t kVectorWidth = 4;

/// Keeps the order of panels, which flat kernels ignore.
static Layout toFlat(const Layout &layout) {
  if (!layout.order.isRowMajor())
    return layout;
  // Dot products leave a few words on each tile, which are not worth a copy.
  bool isSliver =
      !layout.dims.empty() && layout.dims.back().size() > 1 &&
      *llvm::max_element(layout.dims.back().extents) < kPanelColumns;
  return toRowMajor(layout, isSliver ? kVectorWidth / 2 : kVectorWidth);
}

Signature mid::getRowwiseSignature(const Layout &anchor, int numTiles) {
  Layout rows = toFlat(anchor);
  Shape shape(rows.getRank(), 1);
  shape.back() = rows.getShape().back();
  Layout row = getBroadcastLayout(rows, shape, numTiles);
  row.dims.back() = rows.dims.back();

  // Zeros after the row's end keep those of the others, but not whole rows of
  // them.
  Layout leading = rows;
  leading.dims.pop_back();
  rows.zeroPadding &= !leading.hasPadding();
  row.zeroPadding = rows.zeroPadding && row.hasPadding();
  return {{{rows, kF16}}, {{rows, kF16}, {row, kF16}}};
}

namespace {
struct AddRule {
  static bool isFlat(AddOp op) {
    return getShapeOf(op.getLhs()) == getShapeOf(op.getRhs());
  }

  static std::optional<Signature> derive(AddOp op, const Layout &anchor,
                                         const Choice &choice) {
    if (choice.fp8Scale)
      return std::nullopt;
    if (!isFlat(op))
      return getRowwiseSignature(anchor, choice.numTiles);
    Form form{toFlat(anchor), kF16};
    return Signature{{form}, {form, form}};
  }

  static Sweep getSweep(AddOp op, OpKernels &kernels, const Signature &,
                        const Shard &shard) {
    using enum OpKernels::AddKind;
    return kernels.add(shard, /*addsRow=*/!isFlat(op),
                       op.getFinite()                   ? Finite
                       : op.getMasking()                ? Masking
                       : op.getHiding()                 ? Hiding
                       : op->hasAttr(kExponentAttrName) ? Exponent
                                                        : Ieee);
  }
};

struct GeluRule {
  static std::optional<Signature> derive(GeluOp op, const Layout &anchor,
                                         const Choice &choice) {
    if (anchor.dims.empty())
      return std::nullopt;
    Form form{toFlat(anchor), kF16};
    Signature signature = op.getBias()
                              ? getRowwiseSignature(anchor, choice.numTiles)
                              : Signature{{form}, {form}};
    signature.fp8Scale = choice.fp8Scale;
    if (choice.fp8Scale)
      signature.results.front().type = ScalarType::F8;
    return signature;
  }

  static Sweep getSweep(GeluOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return kernels.gelu(shard, op.getBias() != nullptr, signature.fp8Scale);
  }
};

struct CastRule {
  static std::optional<Signature> derive(CastOp op, const Layout &anchor,
                                         const Choice &choice) {
    if (choice.fp8Scale ||
        getScalarTypeOf(op) == getScalarTypeOf(op.getSource()))
      return std::nullopt;
    return Signature{{{anchor, getScalarTypeOf(op.getResult())}},
                     {{anchor, getScalarTypeOf(op.getSource())}}};
  }

  static Sweep getSweep(CastOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return kernels.cast(shard, signature.operands[0].type,
                        signature.results[0].type, getOverflowCheck(op));
  }
};

struct QuantizeRule {
  static Sweep getSweep(QuantizeOp op, OpKernels &kernels, const Signature &,
                        const Shard &shard) {
    return {&kernels.getCompiler().getQuantize(op.getFp8Scale()),
            {.extents = getExtents(shard),
             .outputs = {walkShard(ScalarType::F8, 0, shard)},
             .inputs = {walkShard(kF16, 1, shard)}}};
  }
};

/// The steps of routes, whose verifiers check their layouts.
template <typename Op>
struct RouteStepModel : TileLocal::ExternalModel<RouteStepModel<Op>, Op> {
  static Calls getCalls(QuantizeOp op, KernelLibrary &library,
                        const Piece &piece) {
    return getQuantizeCalls(library, piece.size(), op.getFp8Scale(),
                            isUploadedParameter(op.getSource()));
  }
  static Calls getCalls(PackOp op, KernelLibrary &library, const Piece &piece) {
    return getPackCalls(library, getLayout(op.getType()), piece.shard);
  }

  bool hasSuitableLayouts(Operation *, OpKernels &) const { return true; }
  void forEachCall(Operation *op, OpKernels &kernels,
                   llvm::function_ref<void(int, const Calls &)> visit) const {
    for (const Piece &piece : getLayout(cast<Op>(op).getType()).getPieces())
      visit(piece.tile, getCalls(cast<Op>(op), kernels.getCompiler(), piece));
  }
};
} // namespace

void mid::attachElementwiseModels(MLIRContext &context) {
  attachRule<AddOp, AddRule>(context);
  attachRule<GeluOp, GeluRule>(context);
  attachRule<CastOp, CastRule>(context);
  QuantizeOp::attachInterface<RouteStepModel<QuantizeOp>,
                              FusibleModel<QuantizeOp, QuantizeRule>>(context);
  PackOp::attachInterface<RouteStepModel<PackOp>>(context);
}
