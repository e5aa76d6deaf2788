//===- MidInterfaces.cpp - How ops take part in planning ------------------===//

#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"

#include "Models.h"

#include "tile/Dialect/Mid/Transforms/Planning.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

#include "tile/Dialect/Mid/Transforms/MidInterfaces.cpp.inc"

void mid::registerPlanningModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, MidDialect *) {
    attachElementwiseModels(*context);
    attachGemmModels(*context);
    attachGenericModels(*context);
    attachRowModels(*context);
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
    return gemm.getFp8Scale();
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
                : value.getDefiningOp<MemberOp>() != nullptr;
}

/// The type in which the user gives `root`, or the sequence that it is from.
static Type getHostElementType(Value root) {
  if (auto member = dyn_cast<BlockArgument>(root))
    if (auto repeat = dyn_cast<RepeatOp>(member.getOwner()->getParentOp()))
      root = getRoot(repeat.getIterated()[member.getArgNumber() -
                                          repeat.getCarried().size()]);
  return getElementTypeOrSelf(root);
}

Origin mid::getOrigin(Value value) {
  if (auto view = value.getDefiningOp<ViewOp>()) {
    Origin origin = getOrigin(view.getSource());
    origin.view.append(view.getView().getValue());
    return origin;
  }
  if (auto cast = value.getDefiningOp<CastOp>()) {
    // The host converts once, so it cannot round to F16 and then widen again.
    Origin origin = getOrigin(cast.getSource());
    if (isHostValue(origin.root) &&
        (!getElementTypeOrSelf(cast.getSource()).isF16() ||
         getHostElementType(origin.root).isF16()))
      return origin;
  }
  return {value, View(cast<ShapedType>(value.getType()).getShape())};
}
