//===- Import.h - The steps from linalg to mid ------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_IMPORT_H
#define TILE_LIB_CONVERSION_LINALGTOMID_IMPORT_H

#include "tile/Dialect/Mid/Transforms/BodyLifter.h"
#include "tile/Dialect/Mid/Transforms/ConstantNames.h"
#include "tile/Frontend/ResourceNames.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/DialectConversion.h"

namespace tile::importer {

/// Finds the functions to import, from a list of `names` with commas. Names
/// their arguments and marks their parameters.
mlir::FailureOr<SmallVector<mlir::func::FuncOp>>
prepareEntries(mlir::ModuleOp module, StringRef names, StringRef parameters);

/// Turns the mutable globals of ml_program into those of mid, and the others
/// into constants.
mlir::LogicalResult convertGlobals(mlir::ModuleOp module);
/// Checks that no state which users give by name shares that with an argument
/// or an elided constant of `entry`.
mlir::LogicalResult checkStateNames(mlir::func::FuncOp entry);

/// Checks that a resource with data has as many bytes as its type needs.
mlir::LogicalResult checkResource(mlir::Location location,
                                  mlir::DenseResourceElementsAttr resource);
/// Turns the `resources` of `functions` into mid.constant ops, which nothing
/// merges, and reserves the names of all.
mlir::LogicalResult nameResources(ArrayRef<frontend::NamedResource> resources,
                                  ArrayRef<mlir::func::FuncOp> functions,
                                  mid::ConstantNames &names);
/// Likewise for the other constants that are tensors, and not just numbers.
void nameDenseConstants(mlir::func::FuncOp entry, mid::ConstantNames &names);

/// Makes the constants of different `entries` one, where they hold equal
/// resources.
void shareResources(ArrayRef<mlir::func::FuncOp> entries);

/// Whether `op` is in the scalar body of a mid op.
bool isInMidBody(mlir::Operation *op);

/// Turns convolutions and poolings into mid.conv and mid.pool, with their
/// channels last.
void convertWindows(mlir::func::FuncOp entry);

/// Why no value of `type` can be imported, or nothing.
std::string findTypeProblem(mlir::Type type);
/// Reports everything in `entry` that no pattern converts.
mlir::LogicalResult checkSupport(mlir::func::FuncOp entry);

/// The loops that index `output`, in its order, provided that they reach none
/// of its elements twice.
std::optional<SmallVector<unsigned>> getResultLoops(mlir::linalg::LinalgOp op,
                                                    mlir::OpOperand &output);

/// Lifts the ops of the scalar `body` of a linalg or tensor op. `loops` gives
/// the lifter's dimension for each linalg.index.
void liftBody(mlir::ConversionPatternRewriter &rewriter, mid::FlatBuilder flat,
              mid::BodyLifter &lifter, mlir::Block &body,
              ArrayRef<unsigned> loops, bool keepsAssertions = true);

/// The elements of `source` at flat tensors of `size` indices.
mlir::Value extract(mid::FlatBuilder flat, mlir::Value source,
                    mlir::ValueRange indices, int64_t size);

/// With `contractsProducers`, a pooling of a product is a contraction too.
void populateLinalgPatterns(const mlir::TypeConverter &converter,
                            mlir::RewritePatternSet &patterns,
                            bool contractsProducers);
/// A `while` that needs more than `maxTrips` fails the call.
void populateLoopPatterns(const mlir::TypeConverter &converter,
                          mlir::RewritePatternSet &patterns, int64_t maxTrips);
void populateScalarPatterns(const mlir::TypeConverter &converter,
                            mlir::RewritePatternSet &patterns);
void populateTensorPatterns(const mlir::TypeConverter &converter,
                            mlir::RewritePatternSet &patterns);

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_IMPORT_H
