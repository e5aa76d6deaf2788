//===- Graph.h - A model as a graph of flat tensors -------------*- C++ -*-===//
//
// Frontends spell one computation in many ways: with other ranks, with explicit
// copies and broadcasts, in one linalg op or in ten. This graph forgets all of
// that. Tensors are flat, each scalar operation is a node, and nodes are
// simplified and uniqued as they are made, so that equal values tend to be the
// same node. Shapes come back when mid ops are emitted.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_GRAPH_H
#define TILE_LIB_CONVERSION_LINALGTOMID_GRAPH_H

#include "ScalarOps.h"

#include "tile/Target/Layout/ScalarType.h"
#include "tile/Target/Layout/View.h"

#include "mlir/IR/Location.h"
#include "mlir/IR/Value.h"

#include <deque>
#include <unordered_map>

namespace tile::importer {

enum class Kind : uint8_t {
  /// An argument or a tensor constant: `value`, of shape `shape`.
  Source,
  /// `real` or `integer`, everywhere.
  Constant,
  /// The values of `access`.
  Iota,
  /// The operand's elements at the positions `access`.
  Strided,
  /// The operand through `view`, which pads.
  Padded,
  /// `op` of operands of the same size. A float operand may be narrower than
  /// the op.
  Scalar,
  /// Each run of `width` elements, combined with `op`.
  Reduce,
  /// The state of a Fold, which starts at `real` or `integer`.
  Accumulator,
  /// Any other reduction of runs of `width`. The operands are the accumulators'
  /// next values and then the accumulators; the result is the first of those.
  Fold,
  /// Rows of `width` elements, from a table and indices.
  Gather,
  /// `shape` is {batch, rows, inner, columns}.
  Gemm,
  /// Entry number `integer` of `getActivations()`.
  Activation,
  /// The ops of the same names in mid, on rows of `width`. `real` is the
  /// epsilon or the scale. The operand of a SoftmaxDivide is a SoftmaxExp.
  Add,
  LayerNorm,
  SoftmaxExp,
  SoftmaxDivide,
  /// A value that a loop carries, of shape `shape`.
  Carried,
  /// The current member, of shape `shape`, of the operand.
  Member,
  /// A loop of `integer` iterations. The operands are the initial values, then
  /// the next values, then the Carried nodes.
  Repeat,
  /// Result number `integer` of a Repeat.
  Result
};

struct Node;

/// What a node computes. Fields that its kind does not use keep their defaults.
struct Definition {
  Kind kind;
  ScalarType type;
  int64_t size;
  SmallVector<Node *, 3> operands;
  ScalarOp op = ScalarOp::Constant;
  int64_t width = 0;
  int64_t integer = 0;
  float real = 0;
  /// Tells apart accumulators, carried values and the members of two loops.
  int tag = 0;
  Shape shape;
  Strides access;
  View view;
  mlir::Value value;

  bool operator==(const Definition &) const = default;
};

struct Node : Definition {
  /// Greater than the ids of its operands.
  int id;
  mlir::Location location;
  /// Known before any call, and read without computing.
  bool isParameter = false;
  /// Depends on the state of a Fold, or of a Repeat, from inside it.
  bool inFold = false;
  bool inLoop = false;
  /// Computed in F32 from a reduction, or from a constant beyond F16's range.
  bool fromSum = false;
  bool fromHuge = false;

  bool is(ScalarOp scalar) const {
    return kind == Kind::Scalar && op == scalar;
  }
  bool isView() const { return kind == Kind::Strided || kind == Kind::Padded; }
  bool isCast() const { return is(ScalarOp::TruncF) || is(ScalarOp::ExtF); }
  bool isConstant(float number) const {
    return kind == Kind::Constant &&
           (isFloat(type) ? real == number : float(integer) == number);
  }
};

/// A scalar operation, with operands at the size of the node that it explains.
struct Term {
  ScalarOp op = ScalarOp::Constant;
  SmallVector<Node *, 3> operands;
};

class Graph {
public:
  explicit Graph(mlir::Location location) : location(location) {}

  /// The location of the nodes made from now on.
  mlir::Location location;

  /// The node with this definition, as it stands.
  Node *get(Definition definition);
  int getFreshTag() { return ++lastTag; }

  /// Rounds `value` to `type`.
  Node *real(ScalarType type, int64_t size, double value);
  Node *integer(ScalarType type, int64_t size, int64_t value);
  Node *iota(const Strides &values, ScalarType type = ScalarType::I64);

  Node *view(Node *source, const Strides &access);
  /// Stretches a single element to `size`. Leaves other nodes alone.
  Node *splat(Node *node, int64_t size);
  /// The first `count` elements.
  Node *takeFront(Node *node, int64_t count) {
    return view(node, Strides::rowMajor(count));
  }
  /// The first element of each run of `width`.
  Node *takeColumn(Node *node, int64_t width) {
    return view(node, {0, {node->size / width}, {width}});
  }
  /// Repeats each element `width` times.
  Node *stretch(Node *node, int64_t width) {
    return view(node, {0, {node->size, width}, {1, 0}});
  }
  /// The `size` elements of `source`, taken to have the given shape, at I64
  /// indices. An index outside the shape may give any value, but gives zero if
  /// all indices are linear.
  Node *read(Node *source, ArrayRef<int64_t> shape, ArrayRef<Node *> indices,
             int64_t size);

  Node *scalar(ScalarOp op, ScalarType type, ArrayRef<Node *> operands);
  /// An op whose result has the wider of its operands' types.
  Node *binary(ScalarOp op, Node *lhs, Node *rhs) {
    return scalar(op, std::max(lhs->type, rhs->type), {lhs, rhs});
  }
  /// An integer op with a constant.
  Node *binary(ScalarOp op, Node *lhs, int64_t rhs) {
    return binary(op, lhs, integer(lhs->type, lhs->size, rhs));
  }
  Node *compare(ScalarOp op, Node *lhs, int64_t rhs) {
    return scalar(op, ScalarType::I1,
                  {lhs, integer(lhs->type, lhs->size, rhs)});
  }
  Node *select(Node *condition, Node *yes, Node *no) {
    return scalar(ScalarOp::Select, std::max(yes->type, no->type),
                  {condition, yes, no});
  }
  /// Converts between floats, or between signed integers.
  Node *convert(Node *node, ScalarType type);

  /// The value that `op` leaves other numbers alone with, if runs may be
  /// combined with it in any order. A Reduce starts there, so a run of NaN that
  /// `op` skips gives an infinity.
  Node *getNeutral(ScalarOp op, ScalarType type, int64_t size);
  /// Float sums and products are F32.
  Node *reduce(ScalarOp op, Node *operand, int64_t width);

  /// Looks through roundings to F16.
  Node *stripRounding(Node *node);
  /// The operation that gives `node`, looking through roundings and views. Its
  /// op is Constant if there is none.
  Term decompose(Node *node);

private:
  Node *foldConstants(ScalarOp op, ScalarType type, ArrayRef<Node *> operands);
  Node *simplify(ScalarOp op, ScalarType type, ArrayRef<Node *> operands);
  Node *simplifyIndex(ScalarOp op, ScalarType type, ArrayRef<Node *> operands);
  Node *readLinear(Node *source, ArrayRef<int64_t> shape,
                   ArrayRef<Node *> indices, int64_t size);
  std::optional<Strides> dropBroadcasts(MutableArrayRef<Node *> nodes,
                                        int64_t width);

  std::deque<Node> nodes;
  std::unordered_multimap<size_t, Node *> nodesByHash;
  int lastTag = 0;
};

inline bool skipsNaN(ScalarOp op) {
  return op == ScalarOp::MaxNumF || op == ScalarOp::MinNumF;
}

/// Whether `node` only rearranges values that were rounded to F16. The host
/// casts once, so it cannot widen those again.
bool isRounded(Node *node);

/// The values of an Iota, or of an integer Constant of moderate size.
std::optional<Strides> getLinearValues(Node *node);

/// Whether `node` is known to ignore the digit `position % outer / inner`.
bool isUniform(Node *node, int64_t inner, int64_t outer);

/// The nodes that `roots` depend on, themselves included, in order of id. Only
/// the operands of nodes that `enter` accepts are followed.
std::vector<Node *> collect(
    ArrayRef<Node *> roots,
    function_ref<bool(Node *)> enter = [](Node *) { return true; });

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_GRAPH_H
