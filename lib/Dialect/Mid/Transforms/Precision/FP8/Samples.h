//===- Samples.h - Reads the data that calibration runs on ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_FP8_SAMPLES_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_FP8_SAMPLES_H

#include "Evaluator.h"

namespace tile::mid {

/// For each archive in `samples`, the arguments and elided constants of
/// `function`. Those that a sample lacks come from the archives in `weights`,
/// and are shared.
llvm::Expected<std::vector<ValueTensors>>
readSamples(mlir::func::FuncOp function, ArrayRef<std::string> samples,
            ArrayRef<std::string> weights);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_FP8_SAMPLES_H
