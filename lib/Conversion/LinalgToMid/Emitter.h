//===- Emitter.h - Writes a graph as mid ops --------------------*- C++ -*-===//
//
// Data stays in place only between ops with no view between them, so each op
// takes the shape of its latest producer where it can.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_EMITTER_H
#define TILE_LIB_CONVERSION_LINALGTOMID_EMITTER_H

#include "Stages.h"

#include "tile/Dialect/Mid/IR/MidOps.h"

#include <map>

namespace tile::importer {

class Emitter {
public:
  /// Writes at the start of `entry`, before the ops that are already there.
  Emitter(mlir::func::FuncOp entry, Graph &graph,
          const llvm::DenseSet<Node *> &stored, ConstantNames &names)
      : entry(entry), builder(entry.getBody()), graph(graph), stored(stored),
        names(names) {}

  void run(ArrayRef<Node *> results);

private:
  // Emitter.cpp: sources, views, library kernels and loops.
  void emitAll(ArrayRef<Node *> nodes, bool inLoop);
  mlir::Value emit(Node *node);
  mlir::Value emitAdd(Node *node);
  mlir::Value emitGemm(Node *node);
  mlir::Value emitRowKernel(Node *node);
  mlir::Value emitRepeat(Node *node);
  mlir::Value emitConstant(mlir::Location location, mlir::ElementsAttr value);
  mlir::Value getSource(Node *source, ScalarType type);
  /// The value of `node`, in the given shape.
  mlir::Value get(Node *node, ArrayRef<int64_t> shape);
  mlir::Value createView(mlir::Value source, const View &view,
                         mlir::Location location);
  /// The shape in which `nodes`, of one size, are cheapest to read together.
  Shape chooseShape(ArrayRef<Node *> nodes, int64_t size);
  /// Likewise, with rows of the given width.
  Shape chooseRows(Node *node, int64_t width);
  mlir::Type getType(ScalarType type) {
    return mid::getElementType(builder.getContext(), type);
  }
  mlir::RankedTensorType getType(ScalarType type, ArrayRef<int64_t> shape) {
    return mlir::RankedTensorType::get(shape, getType(type));
  }

  // EmitBodies.cpp: maps and reduces.
  mlir::Value emitMap(Node *node);
  mlir::Value emitReduce(Node *node);
  std::vector<Node *> collectBody(ArrayRef<Node *> roots, Node *self);
  SmallVector<Node *> getInputs(ArrayRef<Node *> body, Node *self);
  Shape chooseIterationShape(ArrayRef<Node *> body, ArrayRef<Node *> inputs,
                             int64_t size, int64_t width);
  SmallVector<mlir::Value> getBroadcasts(ArrayRef<Node *> inputs,
                                         ArrayRef<int64_t> shape);
  bool isFused(Node *node) const {
    return node->kind == Kind::Scalar && !stored.contains(node);
  }

  mlir::func::FuncOp entry;
  mlir::OpBuilder builder;
  Graph &graph;
  const llvm::DenseSet<Node *> &stored;
  ConstantNames &names;
  /// The value of each node that an op computes, in that op's shape.
  llvm::DenseMap<Node *, mlir::Value> values;
  /// Constants, and casts by the host. They stand outside all loops.
  llvm::DenseMap<std::pair<Node *, mlir::Type>, mlir::Value> sources;
  /// What `get` has made in the current block or around it.
  std::map<std::pair<Node *, Shape>, mlir::Value> shaped;
};

/// The number that a Constant holds or an Accumulator starts at, as a `type`.
mlir::TypedAttr getNumber(Node *node, mlir::Type type);

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_EMITTER_H
