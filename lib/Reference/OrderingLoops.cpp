//===- OrderingLoops.cpp - Scans, scatters and sorts as plain loops -------===//
//
// Upstream cannot run these ops. The loops here do just what their definitions
// say, one element at a time, and share no method with the compiler.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Stages.h"

#include "tile/Frontend/OrderingOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;
using enum arith::CmpIPredicate;

using Values = SmallVector<Value>;

static ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

/// The indices of a line, with `position` along its `dimension`.
static Values at(ValueRange line, unsigned dimension, Value position) {
  Values indices(line);
  indices.insert(indices.begin() + dimension, position);
  return indices;
}

namespace {
/// Writes the results of one op into buffers.
class LoopWriter : ImplicitLocOpBuilder {
public:
  explicit LoopWriter(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {
    for (Value result : op->getResults())
      results.push_back(
          allocate(getShape(result), getElementTypeOrSelf(result)));
  }

  void write(const Scan &scan);
  void write(const Scatter &scatter);
  void write(const Sort &sort);

  void replace(Operation *op) {
    for (auto [result, buffer] : llvm::zip_equal(op->getResults(), results))
      result.replaceAllUsesWith(
          reference::readBuffer(*this, buffer, result.getType()));
    op->erase();
  }

private:
  template <typename Op, typename... Arguments>
  Value make(Arguments &&...arguments) {
    return Op::create(*this, std::forward<Arguments>(arguments)...);
  }
  Value index(int64_t number) { return make<arith::ConstantIndexOp>(number); }
  Value compare(arith::CmpIPredicate predicate, Value lhs, Value rhs) {
    return make<arith::CmpIOp>(predicate, lhs, rhs);
  }
  Value allocate(ArrayRef<int64_t> shape, Type element) {
    return make<memref::AllocOp>(MemRefType::get(shape, element));
  }
  void store(Value value, Value buffer, ValueRange indices) {
    memref::StoreOp::create(*this, value, buffer, indices);
  }

  /// Counts up to `end`, and gives the last values that `step` gave.
  Values iterate(int64_t end, ValueRange initial,
                 llvm::function_ref<Values(Value, ValueRange)> step);
  void forEach(ArrayRef<int64_t> shape,
               llvm::function_ref<void(ValueRange)> visit,
               ValueRange outer = {});
  void forEachLine(Value tensor, unsigned dimension,
                   llvm::function_ref<void(ValueRange)> visit);

  /// The indices of one update in the inputs, and whether its window is inside.
  std::pair<Values, Value> locate(const Scatter &scatter, ValueRange update);
  Value runComparator(const Sort &sort, ValueRange first, ValueRange second);
  void mergeRuns(const Sort &sort, ValueRange line, Value orders, Value pass);

  Values results;
};
} // namespace

Values LoopWriter::iterate(int64_t end, ValueRange initial,
                           llvm::function_ref<Values(Value, ValueRange)> step) {
  Value zero = index(0), one = index(1);
  auto loop = scf::ForOp::create(*this, zero, index(end), one, initial,
                                 [](auto &&...) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(*this,
                       step(loop.getInductionVar(), loop.getRegionIterArgs()));
  return loop.getResults();
}

void LoopWriter::forEach(ArrayRef<int64_t> shape,
                         llvm::function_ref<void(ValueRange)> visit,
                         ValueRange outer) {
  if (shape.empty())
    return visit(outer);
  iterate(shape.front(), {}, [&](Value position, ValueRange) {
    forEach(shape.drop_front(), visit, at(outer, outer.size(), position));
    return Values();
  });
}

void LoopWriter::forEachLine(Value tensor, unsigned dimension,
                             llvm::function_ref<void(ValueRange)> visit) {
  SmallVector<int64_t> others(getShape(tensor));
  others.erase(&others[dimension]);
  forEach(others, visit);
}

void LoopWriter::write(const Scan &scan) {
  unsigned dimension = scan.dimension;
  forEachLine(scan.input, dimension, [&](ValueRange line) {
    Value first = scan.starts ? make<tensor::ExtractOp>(scan.starts, line)
                              : make<tensor::ExtractOp>(
                                    scan.input, at(line, dimension, index(0)));
    store(first, results[0], at(line, dimension, index(0)));
    auto step = [&](Value position, ValueRange total) {
      Value next = make<arith::AddIOp>(position, index(1));
      Value element = make<tensor::ExtractOp>(
          scan.input, at(line, dimension, scan.starts ? position : next));
      Values sum = scan.body.apply(*this, {total[0], element});
      store(sum[0], results[0], at(line, dimension, next));
      return sum;
    };
    Value last = iterate(getShape(scan.input)[dimension] - 1, first, step)[0];
    store(last, results[1], line);
  });
}

std::pair<Values, Value> LoopWriter::locate(const Scatter &scatter,
                                            ValueRange update) {
  Values vector = llvm::map_to_vector(
      scatter.scatterDims, [&](unsigned dim) { return update[dim]; });
  bool hasVectors = vector.size() < getShape(scatter.indices).size();
  Values target;
  Value inside = make<arith::ConstantIntOp>(1, 1);
  for (auto [coordinate, extent] :
       llvm::zip_equal(scatter.coordinates, getShape(scatter.inputs[0]))) {
    auto [entry, updateDim] = coordinate;
    target.push_back(updateDim ? update[*updateDim] : index(0));
    if (!entry)
      continue;
    Value start = make<tensor::ExtractOp>(
        scatter.indices,
        hasVectors ? at(vector, scatter.vectorDim, index(*entry)) : vector);
    if (!start.getType().isIndex())
      start = make<arith::IndexCastOp>(getIndexType(), start);
    if (scatter.outside == Scatter::Outside::Wrap) {
      Value fromEnd = make<arith::AddIOp>(start, index(extent));
      start =
          make<arith::SelectOp>(compare(slt, start, index(0)), fromEnd, start);
    }
    int64_t window = updateDim ? getShape(scatter.updates[0])[*updateDim] : 1;
    inside = make<arith::AndIOp>(inside,
                                 compare(ule, start, index(extent - window)));
    target.back() = make<arith::AddIOp>(target.back(), start);
  }
  return {target, inside};
}

void LoopWriter::write(const Scatter &scatter) {
  for (auto [input, result] : llvm::zip_equal(scatter.inputs, results))
    reference::writeBuffer(*this, input, result);
  SmallVector<unsigned> order = scatter.getUpdateOrder();
  SmallVector<int64_t> extents = llvm::map_to_vector(
      order, [&](unsigned dim) { return getShape(scatter.updates[0])[dim]; });
  forEach(extents, [&](ValueRange counters) {
    Values update(order.size());
    for (auto [dim, counter] : llvm::zip_equal(order, counters))
      update[dim] = counter;
    auto [target, inside] = locate(scatter, update);
    auto branch = scf::IfOp::create(*this, inside, /*withElseRegion=*/false);
    InsertionGuard guard(*this);
    setInsertionPointToStart(branch.thenBlock());
    Values arguments;
    for (Value result : results)
      arguments.push_back(make<memref::LoadOp>(result, target));
    for (Value updates : scatter.updates)
      arguments.push_back(make<tensor::ExtractOp>(updates, update));
    for (auto [next, result] :
         llvm::zip_equal(scatter.body.apply(*this, arguments), results))
      store(next, result, target);
  });
}

Value LoopWriter::runComparator(const Sort &sort, ValueRange first,
                                ValueRange second) {
  Values arguments;
  for (Value input : sort.inputs)
    for (ValueRange indices : {first, second})
      arguments.push_back(make<tensor::ExtractOp>(input, indices));
  Value holds = sort.body.apply(*this, arguments).front();
  auto floats = holds.getDefiningOp<arith::CmpFOp>();
  if (!floats)
    return holds;
  // A NaN is to any number as 1 is to 0.
  auto isUnordered = [&](Value lhs, Value rhs) {
    return make<arith::CmpFOp>(arith::CmpFPredicate::UNO, lhs, rhs);
  };
  Values ranks;
  for (Value side : floats->getOperands())
    ranks.push_back(
        make<arith::UIToFPOp>(getF32Type(), isUnordered(side, side)));
  Value byRank = make<arith::CmpFOp>(floats.getPredicate(), ranks[0], ranks[1]);
  return make<arith::SelectOp>(isUnordered(floats.getLhs(), floats.getRhs()),
                               byRank, holds);
}

/// Merges sorted runs of 2^`pass` positions from one row of `orders` in pairs,
/// into the next row.
void LoopWriter::mergeRuns(const Sort &sort, ValueRange line, Value orders,
                           Value pass) {
  int64_t length = getShape(orders).back();
  Value zero = index(0), one = index(1), last = index(length - 1);
  Value run = make<arith::ShLIOp>(one, pass);
  Value nextPass = make<arith::AddIOp>(pass, one);
  auto endOfRun = [&](Value begin) {
    return make<arith::MinUIOp>(make<arith::AddIOp>(begin, run), index(length));
  };
  auto read = [&](Value cursor) {
    return make<memref::LoadOp>(
        orders, ValueRange{pass, make<arith::MinUIOp>(cursor, last)});
  };
  iterate(length, {zero, zero}, [&](Value place, ValueRange cursors) {
    Value begin =
        make<arith::ShLIOp>(make<arith::ShRUIOp>(place, nextPass), nextPass);
    Value middle = endOfRun(begin), end = endOfRun(middle);
    Value isFirst = compare(eq, place, begin);
    Value left = make<arith::SelectOp>(isFirst, begin, cursors[0]);
    Value right = make<arith::SelectOp>(isFirst, middle, cursors[1]);
    Value earlier = read(left), later = read(right);

    Values first = at(line, sort.dimension, earlier);
    Values second = at(line, sort.dimension, later);
    Value keeps = runComparator(sort, first, second);
    Value overtakes = compare(ugt, runComparator(sort, second, first), keeps);
    overtakes = make<arith::AndIOp>(overtakes, compare(ult, right, end));
    overtakes = make<arith::OrIOp>(overtakes, compare(uge, left, middle));
    store(make<arith::SelectOp>(overtakes, later, earlier), orders,
          {nextPass, place});
    Value step = make<arith::IndexCastUIOp>(getIndexType(), overtakes);
    left = make<arith::SubIOp>(make<arith::AddIOp>(left, one), step);
    return Values{left, make<arith::AddIOp>(right, step)};
  });
}

void LoopWriter::write(const Sort &sort) {
  unsigned dimension = sort.dimension;
  int64_t length = getShape(sort.inputs[0])[dimension];
  int64_t passes = llvm::Log2_64_Ceil(length);
  Value orders = allocate({passes + 1, length}, getIndexType());
  forEach(length, [&](ValueRange place) {
    store(place[0], orders, {index(0), place[0]});
  });
  forEachLine(sort.inputs[0], dimension, [&](ValueRange line) {
    forEach(passes,
            [&](ValueRange pass) { mergeRuns(sort, line, orders, pass[0]); });
    forEach(getShape(results[0])[dimension], [&](ValueRange place) {
      Value from =
          make<memref::LoadOp>(orders, ValueRange{index(passes), place[0]});
      for (auto [input, result] : llvm::zip_longest(sort.inputs, results))
        store(input ? make<tensor::ExtractOp>(*input, at(line, dimension, from))
                    : make<arith::IndexCastOp>(getI32Type(), from),
              *result, at(line, dimension, place[0]));
    });
  });
}

LogicalResult reference::lowerOrderingOps(Operation *root) {
  root->getContext()
      ->loadDialect<arith::ArithDialect, memref::MemRefDialect, scf::SCFDialect,
                    tensor::TensorDialect>();
  WalkResult walk = root->walk([](Operation *op) {
    if (!isOrderingOp(op))
      return WalkResult::advance();
    FailureOr<OrderingOp> meaning = readOrderingOp(op);
    if (failed(meaning))
      return WalkResult::interrupt();
    LoopWriter writer(op);
    std::visit([&](const auto &known) { writer.write(known); }, *meaning);
    writer.replace(op);
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}
