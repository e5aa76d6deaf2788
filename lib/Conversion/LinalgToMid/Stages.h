//===- Stages.h - The steps from linalg to mid ------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_STAGES_H
#define TILE_LIB_CONVERSION_LINALGTOMID_STAGES_H

#include "Graph.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringSet.h"

namespace tile::importer {

/// Hands out the names `const0`, `const1` and so on, skipping those in use.
class ConstantNames {
public:
  void reserve(StringRef name) { used.insert(name); }
  std::string take() {
    std::string name;
    do
      name = "const" + std::to_string(next++);
    while (used.contains(name));
    return name;
  }

private:
  llvm::StringSet<> used;
  int next = 0;
};

/// Turns resource constants into mid.constant ops, which nothing merges, and
/// rewrites TOSA and aggregate ops into plain linalg. Leaves what it cannot
/// rewrite for `checkSupport`.
mlir::LogicalResult prepare(mlir::ModuleOp module, ConstantNames &names);

/// Reports everything that cannot be imported in `entry` and its callees.
/// If there is nothing to report, returns those functions.
mlir::FailureOr<SmallVector<mlir::func::FuncOp>>
checkSupport(mlir::func::FuncOp entry);

/// The type in which the card computes elements of the given type.
std::optional<ScalarType> getComputeType(mlir::Type type);

/// Adds what `entry` computes to `graph`, and returns its results. Records the
/// bound of each argument or constant that is used as an index.
mlir::FailureOr<SmallVector<Node *>> importFunction(mlir::func::FuncOp entry,
                                                    Graph &graph);

/// How plainly a model asks for a matrix product.
enum class Spelling : uint8_t { SumOfProducts, OneOp, Matmul };

/// `initial` plus the sums of runs of `width` in `summand`, computed with a
/// Gemm of the given type. Null if the sums are no matrix product.
Node *buildContraction(Graph &graph, Node *summand, int64_t width,
                       Node *initial, ScalarType type, Spelling spelling);

/// Combines each run of `width` with `op`. One worker reduces one run, so a few
/// long runs are reduced in stages.
Node *reduceInStages(Graph &graph, ScalarOp op, Node *operand, int64_t width);

/// Rebuilds `results` of the graph `from` in the graph `to`, with library
/// kernels wherever they apply, and with the casts that those need.
SmallVector<Node *> selectKernels(Graph &from, ArrayRef<Node *> results,
                                  Graph &to, bool narrow);

/// Whether a body has the values of `node` without reading a tensor.
inline bool isComputedInPlace(Node *node) {
  return node->kind == Kind::Constant || node->kind == Kind::Iota ||
         node->kind == Kind::Accumulator;
}

/// Decides which Scalar nodes are stored. The others are computed inside the
/// maps and reduces that use them.
mlir::FailureOr<llvm::DenseSet<Node *>> chooseStored(ArrayRef<Node *> results);

/// Replaces the body of `entry` by the mid ops that compute `results`.
void emitFunction(mlir::func::FuncOp entry, Graph &graph,
                  ArrayRef<Node *> results,
                  const llvm::DenseSet<Node *> &stored, ConstantNames &names);

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_STAGES_H
