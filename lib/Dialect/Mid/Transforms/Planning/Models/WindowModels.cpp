//===- WindowModels.cpp - Plans convolutions and poolings -----------------===//

#include "WindowModels.h"

#include "Computations.h"
#include "Models.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Planner/Pooling.h"
#include "tile/Planner/Router.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

using CallVisitor = llvm::function_ref<void(int, const Calls &)>;

//===----------------------------------------------------------------------===//
// Convolution
//===----------------------------------------------------------------------===//

Convolution mid::getConvolution(ConvOp op) {
  ArrayRef<int64_t> weights = getShapeOf(op.getWeights());
  return {.window = op.getWindow(),
          .batch = getShapeOf(op.getInput()).front(),
          .groups = op.getGroups(),
          .channels = weights.end()[-2],
          .columns = weights.back() / op.getGroups(),
          .type = op.getFp8Scale() ? ScalarType::F8
                                   : getScalarTypeOf(op.getInput()),
          .sumType = getScalarTypeOf(op),
          .fp8Scale = op.getFp8Scale().value_or(0)};
}

namespace {
struct ConvModel : Plannable::ExternalModel<ConvModel, ConvOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    if (!hasCardFloats(op->getOperand(0)))
      return {};
    Convolution convolution = getConvolution(cast<ConvOp>(op));
    convolution.weights = context.arrivals[1];
    convolution.parameterBytes = context.parameterBytes;
    return getConvolutionCandidates(convolution, context.grid, context.router);
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &builder,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    MLIRContext *context = op->getContext();
    Value parts = PartialConvOp::create(
        builder, op->getLoc(), getType(context, *candidate.intermediates[0]),
        operands[0], operands[1], candidate.numbers.front(),
        ArrayRef(candidate.numbers).drop_front(),
        cast<ConvOp>(op).getFp8ScaleAttr(), candidate.isInterleaved);
    const View *outputs = candidate.views.back();
    return {ReduceScatterOp::create(
        builder, op->getLoc(), getType(context, *candidate.results[0]), parts,
        candidate.stages,
        outputs ? ViewAttr::get(context, *outputs) : ViewAttr())};
  }
};

struct PartialConvModel
    : TileLocal::ExternalModel<PartialConvModel, PartialConvOp> {
  static ConvolutionForms getForms(PartialConvOp op) {
    Form input = getForm(op.getInput()), parts = getForm(op);
    ArrayRef<Partition> dims = parts.layout.dims;
    return ConvolutionForms::get(
        dims[1], dims[2], input.layout.getShape()[2], input.layout.dims.back(),
        dims[3], input.layout.order.grain, input.type, parts.type, op.getStep(),
        Index(op.getOffsets()));
  }

  bool hasSuitableLayouts(Operation *op, OpKernels &kernels) const {
    ConvolutionForms forms = getForms(cast<PartialConvOp>(op));
    return hasSignature(
               op, Signature{{forms.parts}, {forms.input, forms.weights}}) &&
           forms.hasKernel(kernels.getCompiler());
  }

  void forEachCall(Operation *op, OpKernels &kernels, CallVisitor visit) const {
    auto conv = cast<PartialConvOp>(op);
    ConvolutionForms forms = getForms(conv);
    for (const Piece &piece : forms.parts.layout.getPieces())
      visit(piece.tile, forms.getCalls(kernels.getCompiler(), piece.shard,
                                       conv.getInterleaved(),
                                       conv.getFp8Scale().value_or(0)));
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// Pooling
//===----------------------------------------------------------------------===//

template <typename Op>
static Pooling getPooling(Op op) {
  return {.window = op.getWindow(),
          .batch = getShapeOf(op).front(),
          .channels = getShapeOf(op).back(),
          .type = getScalarTypeOf(op.getInput()),
          .resultType = getScalarTypeOf(op),
          .hasWeights = op.getWeights() != nullptr};
}

template <typename Op>
static const Computation &getComputation(Op op, OpKernels &kernels) {
  ScalarType type = getScalarTypeOf(op.getInput());
  std::string label = op.getWeights()   ? "conv_depthwise_"
                      : op.getMaximum() ? "pool_max_"
                                        : "pool_sum_";
  label += stringifyScalarType(type);
  if (op.getWeights() && getScalarTypeOf(op) != type)
    label += "_f32";
  bool isFaster = op.getFinite() && !op.getWeights() && type == ScalarType::F16;
  return kernels.getComputations().get(isFaster ? label + "_finite" : label,
                                       label);
}

/// Whether `op` has to keep off the padding, which a sum can take for zeros.
template <typename Op>
static bool avoidsPadding(Op op) {
  return op.getMaximum() &&
         llvm::any_of(op.getWindow().axes, [](const WindowAxis &axis) {
           return axis.padding > 0 ||
                  axis.getSpan(axis.outputs) - axis.padding > axis.inputs;
         });
}

bool mid::isOneSweep(BoxPoolOp op) { return !avoidsPadding(op); }

template <typename Op>
static Calls getPoolCalls(Op op, OpKernels &kernels, const PoolingPlan &plan,
                          const Shard &shard) {
  const Computation &computation = getComputation(op, kernels);
  Calls calls;
  for (const Nest &nest : avoidsPadding(op)
                              ? plan.getNestsInside(shard)
                              : SmallVector<Nest, 1>{plan.getNest(shard)})
    kernels.getCompiler().appendCalls(computation, nest, calls);
  return calls;
}

static PoolingPlan getPlan(Operation *op) {
  return {getPooling(cast<BoxPoolOp>(op)),
          getLayout(op->getResult(0).getType())};
}

namespace {
struct PoolModel : Plannable::ExternalModel<PoolModel, PoolOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    auto pool = cast<PoolOp>(op);
    std::vector<Candidate> candidates;
    if (!hasCardFloats(pool.getInput()))
      return candidates;
    Pooling pooling = getPooling(pool);
    Router &router = context.router;
    for (const Layout &layout :
         PoolingPlan::getLayouts(pooling, router.getNumTiles())) {
      PoolingPlan plan(pooling, layout);
      if (Candidate *added = addCandidate(
              {{plan.result}, plan.operands},
              getPoolCalls(pool, context.kernels, plan, layout.getShard(0)),
              router, candidates)) {
        added->views = {router.intern(plan.getBoxes()), nullptr};
        added->takesEpilogue = !avoidsPadding(pool);
      }
    }
    return candidates;
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &builder,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    auto pool = cast<PoolOp>(op);
    return {BoxPoolOp::create(
        builder, op->getLoc(), getType(op->getContext(), *candidate.results[0]),
        operands[0], pool.getWeights() ? operands[1] : Value(), pool.getTaps(),
        pool.getStrides(), pool.getDilations(), pool.getPadding(),
        pool.getMaximum(), pool.getFinite(),
        pool.getWindow().get(&WindowAxis::inputs))};
  }
};

struct BoxPoolModel : TileLocal::ExternalModel<BoxPoolModel, BoxPoolOp> {
  bool hasSuitableLayouts(Operation *op, OpKernels &) const {
    PoolingPlan plan = getPlan(op);
    return hasCardFloats(op->getOperand(0)) &&
           hasSignature(op, Signature{{plan.result}, plan.operands});
  }

  void forEachCall(Operation *op, OpKernels &kernels, CallVisitor visit) const {
    PoolingPlan plan = getPlan(op);
    const Layout &layout = plan.result.layout;
    for (const Piece &piece : layout.getPieces())
      visit(piece.tile, getPoolCalls(cast<BoxPoolOp>(op), kernels, plan,
                                     layout.getShard(piece.shard)));
  }
};

struct BoxPoolSweep : Fusible::ExternalModel<BoxPoolSweep, BoxPoolOp> {
  bool isElementwise(Operation *) const { return false; }

  Sweeper getSweeper(Operation *op, OpKernels &kernels) const {
    return [computation = &getComputation(cast<BoxPoolOp>(op), kernels),
            plan = getPlan(op)](const Shard &shard) -> Sweep {
      return {computation, plan.getNest(shard)};
    };
  }
};
} // namespace

void mid::attachWindowModels(MLIRContext &context) {
  ConvOp::attachInterface<ConvModel>(context);
  PartialConvOp::attachInterface<PartialConvModel>(context);
  PoolOp::attachInterface<PoolModel>(context);
  BoxPoolOp::attachInterface<BoxPoolModel, BoxPoolSweep>(context);
}
