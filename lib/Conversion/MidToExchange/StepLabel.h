//===- StepLabel.h - What profiles say of an op's calls ---------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_MIDTOEXCHANGE_STEPLABEL_H
#define TILE_LIB_CONVERSION_MIDTOEXCHANGE_STEPLABEL_H

#include "mlir/IR/BuiltinAttributes.h"

namespace tile {

/// The `uses` and `grids` of an exchange.call. Either may be null.
struct StepLabel {
  mlir::ArrayAttr tensors;
  mlir::DenseI64ArrayAttr grids;
};

/// The label for the calls of a planned op. One that only moves a tensor has
/// none, since such ops share their steps.
StepLabel getStepLabel(mlir::Operation *op);

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOEXCHANGE_STEPLABEL_H
