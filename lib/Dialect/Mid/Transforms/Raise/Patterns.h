//===- Patterns.h - The patterns of mid-raise -------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_PATTERNS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_PATTERNS_H

#include "tile/Dialect/Mid/IR/FlatBuilder.h"

#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/MapVector.h"

namespace tile::mid {

/// Why patterns that almost matched did not. A pattern is tried on several
/// ops of one idiom, so each reason is filed under a value that they share.
class NearMisses {
public:
  /// Keeps the first reason, which is that of the largest pattern.
  void add(StringRef idiom, mlir::Value key, mlir::Location location,
           const llvm::Twine &reason);
  /// Drops the reason, because a smaller pattern has matched after all.
  void retract(StringRef idiom, mlir::Value key);
  void emitRemarks() const;

private:
  struct Miss {
    mlir::Location location;
    std::string reason;
  };
  llvm::MapVector<std::pair<StringRef, mlir::Value>, std::optional<Miss>>
      misses;
};

/// Finds an idiom that has an F16 kernel, and that ends in an elementwise op.
class IdiomPattern
    : public mlir::OpTraitRewritePattern<mlir::OpTrait::Elementwise> {
public:
  IdiomPattern(mlir::MLIRContext *context, NearMisses &misses)
      : OpTraitRewritePattern(context), misses(misses) {}

  mlir::LogicalResult
  matchAndRewrite(mlir::Operation *last,
                  mlir::PatternRewriter &rewriter) const final;

protected:
  /// Writes the op that gives the elements of `last`, or else nothing at all.
  virtual mlir::Value raise(mlir::Operation *last, FlatBuilder &flat) const = 0;

  /// Why no kernel can take `last` from `input` in rows of `width`, if so.
  static std::optional<std::string>
  findObstacle(mlir::Operation *last, const Elements &input, int64_t width = 1);

  NearMisses &misses;
};

void populateGemmPatterns(mlir::RewritePatternSet &patterns,
                          NearMisses &misses);
void populateSoftmaxPatterns(mlir::RewritePatternSet &patterns,
                             NearMisses &misses);
void populateLayerNormPatterns(mlir::RewritePatternSet &patterns,
                               NearMisses &misses);
void populateRmsNormPatterns(mlir::RewritePatternSet &patterns,
                             NearMisses &misses);
void populateGatePatterns(mlir::RewritePatternSet &patterns,
                          NearMisses &misses);
void populateProductPatterns(mlir::RewritePatternSet &patterns,
                             NearMisses &misses);
void populateActivationPatterns(mlir::RewritePatternSet &patterns,
                                NearMisses &misses);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_PATTERNS_H
