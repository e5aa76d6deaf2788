//===- Stages.h - Cuts a long function into short ones ----------*- C++ -*-===//
//
// The time of bufferization, and of LLVM, grows with the square of a function's
// length.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_REFERENCE_STAGES_H
#define TILE_LIB_REFERENCE_STAGES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::reference {

/// Buffers are numbered: first the original function's arguments, and then
/// those that carry values from stage to stage, as they are made.
struct Stage {
  std::string function;
  /// The sizes of the buffers to make before the call.
  llvm::SmallVector<size_t> newBytes;
  /// The buffer that each argument points to.
  llvm::SmallVector<unsigned> buffers;
  /// The carriers that no later stage reads.
  llvm::SmallVector<unsigned> dying;
};

/// Take a tensor or a scalar from a memref of its shape, and put one there.
mlir::Value readBuffer(mlir::OpBuilder &builder, mlir::Value buffer,
                       mlir::Type type);
void writeBuffer(mlir::OpBuilder &builder, mlir::Value value,
                 mlir::Value buffer);

/// Replaces a function of one block, which takes memrefs and whose results are
/// unused, by functions that take bare pointers and are to be called in order.
std::vector<Stage> splitIntoStages(mlir::func::FuncOp function);

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_STAGES_H
