//===- Bindings.h - Ties buffers to the host's tensors ----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_MIDTOEXCHANGE_BINDINGS_H
#define TILE_LIB_CONVERSION_MIDTOEXCHANGE_BINDINGS_H

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile {

/// The name by which users know an argument or a constant.
std::string getHostName(mlir::Value root);

/// Creates the buffer that `upload` fills, with its bindings.
mlir::FailureOr<mlir::Value> bindUpload(mlir::ImplicitLocOpBuilder &builder,
                                        mid::UploadOp upload);

/// Binds result `position`, which `download` reads out of `buffer`.
void bindResult(mlir::ImplicitLocOpBuilder &builder, unsigned position,
                mid::DownloadOp download, mlir::Value buffer);

/// Binds result `position` to no buffer if it has no elements, and says whether
/// that is so.
bool bindIfEmpty(mlir::ImplicitLocOpBuilder &builder,
                 mlir::func::FuncOp function, unsigned position);

/// An argument that nothing reads still has its place on the command line.
void bindUnusedArgument(mlir::ImplicitLocOpBuilder &builder,
                        mlir::BlockArgument argument);

/// Creates and binds a buffer for each list of globals that the ops of
/// `tensors` name. Returns the buffers by those lists.
mlir::FailureOr<llvm::DenseMap<mlir::Attribute, mlir::Value>>
bindState(mlir::ImplicitLocOpBuilder &builder, mlir::Block &tensors);

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOEXCHANGE_BINDINGS_H
