//===- GraphBuilder.h - Builds the graph of one call ------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_GRAPHBUILDER_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_GRAPHBUILDER_H

#include "ModelGraph.h"
#include "Models/Models.h"
#include "Models/StateModels.h"

#include "tile/Target/Layout/ChannelOrder.h"

#include "llvm/ADT/MapVector.h"

namespace tile::mid {

/// A value that some node reads.
struct Use {
  mlir::Value value;
  std::optional<int> fp8Scale = std::nullopt;
  /// Whether a window slides over it, so that its readers want halos.
  bool isImage = false;
};

class GraphBuilder {
public:
  GraphBuilder(const ModelGraphOptions &options, planner::Router &router,
               OpKernels &kernels)
      : options(options), router(router), kernels(kernels) {}

  mlir::FailureOr<ModelGraph> build(mlir::Block &body) &&;

private:
  using Feed = ModelGraph::Feed;
  using Kind = ModelGraph::Subject::Kind;

  void findNeededOps(mlir::Value value);
  mlir::LogicalResult addBlock(mlir::Block &block);
  mlir::LogicalResult addOp(Plannable op);
  mlir::LogicalResult listCandidates(int node);
  void markEpilogue(int node, size_t firstEdge);
  mlir::LogicalResult addRepeat(RepeatOp repeat);
  void addCollected(RepeatOp repeat, mlir::Value value);
  void addAssertion(AssertOp op);
  void addAccess(StateAccess op);
  void addResult(mlir::Value result, ArrayRef<int64_t> returned);
  /// Adds a node that only holds `value` in some form.
  int addHolder(Kind kind, mlir::Value value, ArrayRef<int64_t> shape,
                ArrayRef<Feed> feeds, int numOperands);
  void addHolderCandidates(int node, ArrayRef<int64_t> shape,
                           ArrayRef<Feed> feeds, int numOperands);

  // HostFeeds.cpp decides how the host's values are stored, and read.

  void findSharedRoots();
  /// Whether all readers of a host value, in any entry point, may be served
  /// from `view` of it.
  bool hasOnlyView(mlir::Value root, const View &view) const;
  Feed getFeed(Use use);
  /// Has `feed` read from an upload of another entry point, if one will serve.
  bool findResident(Use use, Feed &feed);
  planner::Arrival getArrival(mlir::Value root) const;

  PlanningContext getContext(ArrayRef<Feed> feeds) const;
  int addNode(Kind kind, mlir::Value value);
  void connect(int node, const Feed &feed, int64_t times);

  const ModelGraphOptions &options;
  planner::Router &router;
  OpKernels &kernels;
  ModelGraph model;
  int64_t executions = 1;

  llvm::DenseMap<mlir::Block *, int64_t> blockExecutions;
  llvm::DenseSet<mlir::Operation *> needed;
  /// By what the host supplies, and into how many members that is cut.
  llvm::MapVector<std::pair<mlir::Value, int64_t>, SmallVector<Use, 1>>
      hostUses;
  /// Host values that would be stored twice if each use packed its own.
  /// Images among them are stored with their channels last.
  llvm::DenseMap<mlir::Value, std::optional<ChannelOrder>> shared;
  llvm::DenseMap<mlir::Value, planner::Port> ports;
  llvm::DenseMap<std::tuple<mlir::Value, int64_t, ScalarType>, planner::Port>
      sources;
  /// By the list of globals.
  llvm::MapVector<mlir::Attribute, StateNode> states;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_GRAPHBUILDER_H
