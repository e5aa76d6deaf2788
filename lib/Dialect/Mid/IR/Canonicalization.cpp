#include "tile/Dialect/Mid/IR/FlatBuilder.h"
void tile::mid::MidDialect::getCanonicalizationPatterns(
    mlir::RewritePatternSet &) const {}
