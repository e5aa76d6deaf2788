//===- StepLabel.cpp - What profiles say of an op's calls -----------------===//

#include "StepLabel.h"

#include "Bindings.h"

#include "tile/Dialect/Mid/Transforms/GemmNumbers.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tile;

/// The name of the input, parameter or state that `op` uploads or accesses, or
/// hands on in another form. Otherwise null.
static StringAttr findHostName(Operation *op) {
  while (isa_and_present<mid::RelayoutOp, mid::PackOp, mid::QuantizeOp,
                         mid::MemberOp>(op))
    op = op->getOperand(0).getDefiningOp();
  if (auto access = dyn_cast_if_present<mid::StateAccess>(op))
    return cast<FlatSymbolRefAttr>(access.getGlobals()[0]).getAttr();
  auto upload = dyn_cast_if_present<mid::UploadOp>(op);
  if (!upload)
    return nullptr;
  Value root = mid::getRoot(upload.getSource());
  return mid::isHostValue(root)
             ? StringAttr::get(op->getContext(), getHostName(root))
             : nullptr;
}

StepLabel tile::getStepLabel(Operation *op) {
  if (isa<mid::RelayoutOp, mid::ReduceScatterOp>(op))
    return {};
  StepLabel label;
  llvm::SmallSetVector<Attribute, 4> names;
  auto add = [&](Operation *member) {
    if (isa<mid::StateAccess>(member))
      names.insert(findHostName(member));
    for (Value operand : member->getOperands())
      if (StringAttr name = findHostName(operand.getDefiningOp()))
        names.insert(name);
    if (!label.grids)
      label.grids =
          member->getAttrOfType<DenseI64ArrayAttr>(mid::kGemmNumbersAttrName);
  };
  add(op);
  if (auto fused = dyn_cast<mid::FusedOp>(op))
    for (Operation &member : *fused.getBody())
      add(&member);
  if (!names.empty())
    label.tensors = ArrayAttr::get(op->getContext(), names.getArrayRef());
  return label;
}
