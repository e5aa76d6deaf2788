//===- Importer.h - Runs a function symbolically ----------------*- C++ -*-===//
//
// Each value becomes a node. A scalar in the body of a linalg op becomes a node
// with one element per iteration. Calls are followed, and loops are unrolled
// unless they suit a mid.repeat.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_IMPORTER_H
#define TILE_LIB_CONVERSION_LINALGTOMID_IMPORTER_H

#include "Concatenator.h"
#include "IndexBounds.h"
#include "Stages.h"

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace tile::importer {

using mid::getShapeOf;
using Nodes = SmallVector<Node *>;

/// The loops that index a result of `op`, in the result's order, provided that
/// they reach each of its elements once.
std::optional<SmallVector<unsigned>> getResultLoops(mlir::linalg::LinalgOp op,
                                                    mlir::OpOperand &output);

/// Imports functions that `checkSupport` has accepted.
class Importer {
public:
  Importer(mlir::func::FuncOp entry, Graph &graph)
      : entry(entry), graph(graph), concatenator(graph) {}

  mlir::FailureOr<Nodes> run();

private:
  /// The iterations for which scalars are being computed.
  struct Domain {
    int64_t size = 1;
    /// The position along each loop.
    Nodes indices;
    /// Splat constants stay tensors, as the weights of a product should.
    bool keepsSplats = false;
  };

  // Importer.cpp: blocks and control flow.
  mlir::FailureOr<Nodes> importBlock(mlir::Block &block,
                                     ArrayRef<Node *> arguments);
  mlir::FailureOr<Nodes> importOp(mlir::Operation *op);
  mlir::FailureOr<Nodes> importCall(mlir::func::CallOp call);
  mlir::FailureOr<Nodes> importIf(mlir::scf::IfOp branch);
  mlir::FailureOr<Nodes> importLoop(mlir::scf::ForOp loop);
  bool suitsRepeat(mlir::scf::ForOp loop, int64_t count);
  mlir::FailureOr<Nodes> importRepeat(mlir::scf::ForOp loop, int64_t count);
  Node *lookUp(mlir::Value value);
  Nodes lookUp(mlir::ValueRange range);

  // ImportScalars.cpp: constants and arithmetic.
  Node *importSource(mlir::Value value);
  Node *importConstant(mlir::Value value, mlir::Attribute contents);
  Node *resolveSplat(Node *node);
  Node *importArithmetic(mlir::Operation *op);
  Node *evaluate(mlir::AffineExpr expression, ArrayRef<Node *> dims,
                 ArrayRef<Node *> symbols, int64_t size);

  // ImportTensors.cpp: the tensor dialect.
  mlir::FailureOr<Node *> importTensorOp(mlir::Operation *op);
  Nodes getIndices(ArrayRef<int64_t> shape);
  Node *getIndex(mlir::OpFoldResult index, int64_t size);
  Node *read(mlir::Value source, ArrayRef<Node *> indices, int64_t size);
  Node *extractSlice(mlir::tensor::ExtractSliceOp op);
  Node *readMember(mlir::Value source, Nodes indices, int64_t size);
  Node *insert(Node *part, ArrayRef<int64_t> partShape, Node *whole,
               ArrayRef<int64_t> shape, ArrayRef<mlir::OpFoldResult> offsets,
               ArrayRef<mlir::OpFoldResult> strides = {});
  Node *insertSlice(mlir::tensor::InsertSliceOp op);
  mlir::FailureOr<Node *> generate(mlir::Operation *op);

  // ImportLinalg.cpp: structured ops.
  mlir::FailureOr<Node *> importResult(mlir::linalg::LinalgOp op,
                                       unsigned result);
  mlir::FailureOr<Nodes> importBody(mlir::linalg::LinalgOp op,
                                    ArrayRef<Node *> operands);
  mlir::FailureOr<Node *> importReduction(mlir::linalg::LinalgOp op,
                                          unsigned result, Nodes operands,
                                          int64_t width);

  mlir::func::FuncOp entry;
  Graph &graph;
  Concatenator concatenator;
  IndexBounds indexBounds;
  mlir::SymbolTableCollection symbols;
  llvm::DenseMap<mlir::Value, Node *> values;
  /// The one element of each Source that is a splat.
  llvm::DenseMap<Node *, Node *> splats;
  llvm::StringMap<mlir::Value> constantsByName;
  Domain domain;
  /// Inside a branch that may not be taken.
  bool isConditional = false;
  /// The loop that is becoming a Repeat, and the tag of its members.
  mlir::scf::ForOp repeated;
  int memberTag = 0;
  llvm::DenseSet<mlir::Operation *> activeCallees;
  int64_t importedOps = 0;
};

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_IMPORTER_H
