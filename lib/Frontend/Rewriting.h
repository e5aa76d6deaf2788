//===- Rewriting.h - What the frontend's patterns share ---------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_REWRITING_H
#define TILE_LIB_FRONTEND_REWRITING_H

#include "tile/Frontend/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

namespace tile::frontend {

/// A pattern on ops of a dialect that is not loaded, which have only a name.
class NamedOpPattern : public mlir::RewritePattern {
public:
  using Rewrite = mlir::LogicalResult (*)(mlir::Operation *,
                                          mlir::PatternRewriter &);

  NamedOpPattern(mlir::MLIRContext *context, llvm::StringRef name,
                 Rewrite rewrite)
      : RewritePattern(name, /*benefit=*/1, context), rewrite(rewrite) {}

  mlir::LogicalResult
  matchAndRewrite(mlir::Operation *op,
                  mlir::PatternRewriter &rewriter) const override {
    return rewrite(op, rewriter);
  }

private:
  Rewrite rewrite;
};

/// An attribute of such an op, whether or not it was printed as a property.
mlir::Attribute getAttributeOrProperty(mlir::Operation *op,
                                       llvm::StringRef name);

void populateCanonicalizationPatterns(mlir::RewritePatternSet &patterns);

/// Applies `patterns` and all folders, from the top down, while they match.
void rewriteGreedily(mlir::func::FuncOp function,
                     const mlir::FrozenRewritePatternSet &patterns);

/// Whether some op in `function` uses or gives a value of such a type.
bool hasValueOfType(mlir::func::FuncOp function,
                    llvm::function_ref<bool(mlir::Type)> isWanted);

/// Whether `op` runs once for each element of a tensor.
bool isInScalarBody(mlir::Operation *op);

/// A tensor of `shape` that reads `source` through `map`.
mlir::Value createRearranged(mlir::OpBuilder &builder, mlir::Location location,
                             mlir::Value source, mlir::AffineMap map,
                             llvm::ArrayRef<int64_t> shape);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_REWRITING_H
