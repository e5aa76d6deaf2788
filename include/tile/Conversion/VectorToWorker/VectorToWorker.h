//===- VectorToWorker.h - Instruction selection -----------------*- C++ -*-===//

#ifndef TILE_CONVERSION_VECTORTOWORKER_VECTORTOWORKER_H
#define TILE_CONVERSION_VECTORTOWORKER_VECTORTOWORKER_H

#include "mlir/Pass/Pass.h"

namespace tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/VectorToWorker/Passes.h.inc"

} // namespace tile

#endif // TILE_CONVERSION_VECTORTOWORKER_VECTORTOWORKER_H
