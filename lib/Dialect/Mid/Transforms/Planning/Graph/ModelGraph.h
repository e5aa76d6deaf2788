//===- ModelGraph.h - A function as the planner's graph ---------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_MODELGRAPH_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_MODELGRAPH_H

#include "Residents.h"

#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"
#include "tile/Planner/Search.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace tile::mid {

/// The planner's graph of what a call runs, and what its parts stand for.
struct ModelGraph {
  /// What a node is.
  struct Subject {
    enum class Kind {
      /// A Plannable op, which defines `value`.
      Op,
      /// A host value that is uploaded once for several uses.
      Source,
      /// What other entry points keep on the card: the planned upload `value`,
      /// or without one, all that this entry point does not read.
      Resident,
      /// A repeat's carried block argument. Its operands are the initial value
      /// and the yielded one.
      Carried,
      /// A value that the mid.yield `op` leaves for the host in each iteration.
      Collected,
      /// The conditions of the mid.assert `op`.
      Assertion,
      /// The globals that `op` names; see StateNode.
      State,
      /// The load or store `op`, which only has its place among the nodes.
      Access,
      /// Any other value that the function returns.
      Result
    };

    Kind kind;
    mlir::Value value;
    mlir::Operation *op = nullptr;
    /// For a source or a result that the host permutes: the view of the host's
    /// tensor that the tiles hold.
    const View *view = nullptr;
  };

  /// Where a node's operand comes from: a host value, or another node.
  struct Feed {
    mlir::Value host;
    planner::Arrival arrival;
    planner::Port from;
    const View *view;
    /// The scale, if the operand is FP8.
    std::optional<int> fp8Scale;
    int64_t executions;
    /// If the node holds state, the load that reads it.
    mlir::Value loaded = nullptr;
    /// The repeat whose member it is, if any.
    mlir::Operation *iterator = nullptr;
    /// Whether it stands in for an upload, which another entry point has made.
    bool isResident = false;
    /// Whether it is moved before the repeats that lie between it and the node.
    bool isHoisted = false;
  };

  mlir::Block *body = nullptr;
  planner::Graph graph;
  /// One of each for every node.
  std::vector<Subject> subjects;
  std::vector<SmallVector<Feed, 3>> feeds;
  /// For each load and store: its state's node, and its first operand there.
  llvm::DenseMap<mlir::Operation *, planner::Port> accesses;
  /// What the host supplies for parameters that it would store again, since the
  /// residents hold them in pieces that do not serve.
  SmallVector<mlir::Value> copies;
};

struct ModelGraphOptions {
  PinnedGrids grids;
  bool hostReplicatesInputs = false;
  /// What the rest of a larger model's parameters take on each tile.
  int64_t otherParameterBytes = 0;
  /// What the other entry points take on the fullest tile, and have uploaded.
  int64_t otherEntryBytes = 0;
  const Residents *residents = nullptr;
  /// What the host supplies for parameters that must be stored whole.
  llvm::DenseSet<mlir::Value> whole = {};
};

/// Checks that `function` is made of unplanned mid ops, on types that the card
/// or the host can hold.
mlir::LogicalResult checkPlannable(mlir::func::FuncOp function);

/// Marks the second and later parts of a GEMM that was cut up.
constexpr llvm::StringLiteral kContinuesAttrName = "mid.continues";

/// `body` is one of getCallBodies. Fails with a diagnostic if some op cannot be
/// laid out.
mlir::FailureOr<ModelGraph> buildModelGraph(mlir::Block &body,
                                            const ModelGraphOptions &options,
                                            planner::Router &router,
                                            OpKernels &kernels);

/// A copy of a function, which takes the plans of its calls in any order.
struct PlannedFunction {
  /// The copy stands before `original`.
  explicit PlannedFunction(mlir::func::FuncOp original);

  /// Lays out the body of `model` as `plan` says.
  void materialize(const ModelGraph &model, const planner::Plan &plan,
                   planner::Router &router);

  mlir::OwningOpRef<mlir::func::FuncOp> function;
  /// The copies of host values, and of the bodies of calls.
  mlir::IRMapping copies;
  Residents residents;
};

/// Whether `op` is a cast that the host applies as it uploads a tensor, so that
/// no tile holds its operand.
bool isHostCast(mlir::Operation *op);
/// What the host supplies for `root`: for a repeat's member, the whole
/// sequence.
mlir::Value getSupplied(mlir::Value root);
/// The number of members of the sequence that `root` is one of, or 0.
int64_t getNumMembers(mlir::Value root);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_MODELGRAPH_H
