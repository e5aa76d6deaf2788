//===- GemmModels.cpp - Plans matrix products -----------------------------===//

#include "Models.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

Product mid::getProduct(GemmOp op) {
  ArrayRef<int64_t> lhs = getShapeOf(op.getLhs());
  return {.batch = lhs.size() == 3 ? std::optional(lhs.front()) : std::nullopt,
          .rows = lhs.end()[-2],
          .inner = lhs.back(),
          .columns = op.getType().getShape().back(),
          .type =
              op.getFp8Scale() ? ScalarType::F8 : getScalarTypeOf(op.getLhs()),
          .sumType = getScalarTypeOf(op)};
}

namespace {
struct GemmModel : Plannable::ExternalModel<GemmModel, GemmOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    Product product = getProduct(cast<GemmOp>(op));
    product.lhs = context.arrivals[0];
    product.rhs = context.arrivals[1];
    product.parameterBytes = context.parameterBytes;
    return getProductCandidates(product, context.grid, context.router);
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &builder,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    MLIRContext *context = op->getContext();
    Value parts = PartialGemmOp::create(
        builder, op->getLoc(), getType(context, *candidate.intermediates[0]),
        operands[0], operands[1], /*bias=*/nullptr,
        cast<GemmOp>(op).getFp8ScaleAttr(), candidate.isInterleaved);
    return {ReduceScatterOp::create(builder, op->getLoc(),
                                    getType(context, *candidate.results[0]),
                                    parts, candidate.stages)};
  }
};

struct PartialGemmModel
    : TileLocal::ExternalModel<PartialGemmModel, PartialGemmOp> {
  static ProductForms getForms(PartialGemmOp op) {
    const Layout &parts = getLayout(op.getType());
    ArrayRef<Partition> dims = parts.dims;
    return ProductForms::get(dims.drop_front().drop_back(2), dims.end()[-2],
                             getLayout(op.getLhs().getType()).dims.back(),
                             dims.back(), getScalarTypeOf(op.getLhs()),
                             getScalarTypeOf(op), parts.order.transposed,
                             parts.order.kind == StorageOrder::Kind::Weight);
  }

  bool hasSuitableLayouts(Operation *op) const {
    ProductForms forms = getForms(cast<PartialGemmOp>(op));
    return hasSignature(op, Signature{{forms.parts}, {forms.lhs, forms.rhs}});
  }

  void forEachCall(Operation *op, OpKernels &kernels,
                   llvm::function_ref<void(int, const Calls &)> visit) const {
    auto gemm = cast<PartialGemmOp>(op);
    ProductForms forms = getForms(gemm);
    for (const Piece &piece : forms.parts.layout.getPieces())
      visit(piece.tile, forms.getCalls(kernels.getCompiler(), piece.shard,
                                       gemm.getInterleaved(),
                                       gemm.getFp8Scale().value_or(0)));
  }
};
} // namespace

void mid::attachGemmModels(MLIRContext &context) {
  GemmOp::attachInterface<GemmModel>(context);
  PartialGemmOp::attachInterface<PartialGemmModel>(context);
}
