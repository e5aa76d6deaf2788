//===- MidInterfaces.cpp - How ops take part in planning ------------------===//

#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"

#include "Models.h"

#include "StateModels.h"
#include "WindowModels.h"
#include "tile/Dialect/Mid/IR/Repeats.h"

#include "tile/Dialect/Mid/Transforms/Planning.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

#include "tile/Dialect/Mid/Transforms/MidInterfaces.cpp.inc"

void mid::registerPlanningModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, MidDialect *) {
    attachAttentionModels(*context);
    attachElementwiseModels(*context);
    attachGemmModels(*context);
    attachGenericModels(*context);
    attachNormModels(*context);
    attachSoftmaxModels(*context);
    attachUpdateModels(*context);
    attachWindowModels(*context);
  });
}

planner::Form mid::getForm(Value value) {
  planner::Form form{getLayout(value.getType()),
                     *getScalarType(getElementTypeOrSelf(value))};
  form.layout.zeroPadding &= form.layout.hasPadding();
  return form;
}

RankedTensorType mid::getType(MLIRContext *context, const planner::Form &form) {
  return getDeviceType(form.layout, getElementType(context, form.type));
}

std::optional<int> mid::getWantedFp8Scale(OpOperand &operand) {
  if (auto gemm = dyn_cast<GemmOp>(operand.getOwner()))
    return operand.getOperandNumber() < 2 ? gemm.getFp8Scale() : std::nullopt;
  if (auto joint = dyn_cast<JointGemmOp>(operand.getOwner()))
    return operand.getOperandNumber() <= joint.getWeights().size()
               ? joint.getFp8Scale()
               : std::nullopt;
  if (auto conv = dyn_cast<ConvOp>(operand.getOwner()))
    return conv.getFp8Scale();
  if (auto view = dyn_cast<ViewOp>(operand.getOwner()))
    return getWantedFp8Scale(view.getResult());
  return std::nullopt;
}

std::optional<int> mid::getWantedFp8Scale(Value value) {
  auto scales = llvm::map_to_vector(
      value.getUses(), [](OpOperand &use) { return getWantedFp8Scale(use); });
  return !scales.empty() && llvm::all_equal(scales) ? scales.front()
                                                    : std::nullopt;
}

bool mid::isUploadedParameter(Value value) {
  auto upload = value.getDefiningOp<UploadOp>();
  return upload ? isParameter(upload.getSource())
                : isa_and_present<LoadOp, MemberOp>(value.getDefiningOp());
}

/// The type in which the user gives `root`, or the sequence that it is from.
static Type getHostElementType(Value root) {
  Value sequence = getSequence(root);
  return getElementTypeOrSelf(sequence ? getRoot(sequence) : root);
}

/// Whether `cast` gives what converting the host's values at once would. That
/// is not so after a rounding, unless it is to F32 on the way to fewer digits.
static bool isOneConversion(Type host, CastOp cast) {
  Type between = getElementTypeOrSelf(cast.getSource());
  unsigned width = between.getIntOrFloatBitWidth();
  return between == host || width > host.getIntOrFloatBitWidth() ||
         (between.isF32() && cast.getType().getElementTypeBitWidth() < width);
}

Origin mid::getOrigin(Value value) {
  if (auto view = value.getDefiningOp<ViewOp>()) {
    Origin origin = getOrigin(view.getSource());
    origin.view.append(view.getView().getValue());
    return origin;
  }
  if (auto cast = value.getDefiningOp<CastOp>()) {
    Origin origin = getOrigin(cast.getSource());
    if (isHostValue(origin.root) && canHostGive(cast) &&
        isOneConversion(getHostElementType(origin.root), cast))
      return origin;
  }
  return {value, View(cast<ShapedType>(value.getType()).getShape())};
}
