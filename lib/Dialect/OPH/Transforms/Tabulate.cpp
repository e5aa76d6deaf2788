//===- Tabulate.cpp - Turns small finite functions into tables ------------===//

#include "tile/Dialect/OPH/Transforms/Analysis.h"
#include "tile/Dialect/OPH/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <deque>

namespace tile::oph {
#define GEN_PASS_DEF_TABULATEPASS
#include "tile/Dialect/OPH/Transforms/Passes.h.inc"
} // namespace tile::oph

using namespace mlir;
using namespace tile::oph;

// These bound the work of filling tables, which would otherwise grow with the
// square of a law's size.
constexpr size_t maxInnerOps = 64;
constexpr size_t maxTables = 32;

namespace {

/// How a value follows from a few inputs: `ops` compute it, in that order.
struct Cone {
  SetVector<Value> inputs;
  SetVector<Operation *> ops;
};

/// The `size` consecutive values that an input can take.
struct Axis {
  APInt first;
  uint64_t size;
};

/// Folds an op on constants. It works on a copy with opaque operands, as a
/// folder may otherwise look through them or change the op.
class Evaluator {
public:
  explicit Evaluator(Operation *op) : original(op), copy(op->clone()) {
    for (OpOperand &operand : copy->getOpOperands())
      operand.set(operands.addArgument(operand.get().getType(), op->getLoc()));
  }

  /// Adds the op's result to `values`, which holds its operands.
  LogicalResult evaluate(DenseMap<Value, Attribute> &values) {
    auto constants = llvm::map_to_vector(
        original->getOperands(), [&](Value value) { return values[value]; });
    SmallVector<OpFoldResult> results;
    if (failed(copy->fold(constants, results)) || results.size() != 1)
      return failure();
    auto result = dyn_cast<Attribute>(results[0]);
    if (auto forwarded = dyn_cast<Value>(results[0]))
      result = constants[cast<BlockArgument>(forwarded).getArgNumber()];
    values[original->getResult(0)] = result;
    return success(isa<IntegerAttr>(result));
  }

private:
  Operation *original;
  Block operands;
  OwningOpRef<Operation *> copy;
};

} // namespace

/// A rough count of the instructions that `op` takes.
static unsigned getCost(Operation *op) {
  return TypeSwitch<Operation *, unsigned>(op)
      .Case<arith::ConstantOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(
          [](auto) { return 0; })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
            arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(
          [](auto) { return 5; })
      .Case([](LookupOp) { return 2; })
      .Default(1U);
}

namespace {

class Tabulator {
public:
  Tabulator(LayerOp layer, uint64_t maxEntries)
      : layer(layer), ranges(layer), maxEntries(maxEntries) {}

  void run() {
    for (Operation &op : *layer.getBody())
      if (isa<arith::ArithDialect>(op.getDialect()) || isa<LookupOp>(op))
        findCone(&op);

    // All tables are filled first: one's result may be another's input.
    SmallVector<std::pair<Value, SmallVector<int64_t>>> tables;
    size_t tried = 0;
    for (auto &[value, cone] : cones)
      if (isNeededOutsideCones(value) && isWorthATable(cone) &&
          ++tried <= maxTables)
        if (auto table = fillTable(value, cone); succeeded(table))
          tables.emplace_back(value, *table);
    for (auto &[value, table] : llvm::reverse(tables))
      value.replaceAllUsesWith(buildLookup(value, table));

    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(*layer.getBody())))
      if (isOpTriviallyDead(&op))
        op.erase();
  }

private:
  Axis getAxis(Value input) const {
    ConstantIntRanges range = ranges.get(input);
    APInt unsignedSpan = range.umax() - range.umin();
    APInt signedSpan = range.smax() - range.smin();
    if (signedSpan.ult(unsignedSpan))
      return {range.smin(), signedSpan.getLimitedValue(maxEntries) + 1};
    return {range.umin(), unsignedSpan.getLimitedValue(maxEntries) + 1};
  }

  uint64_t countEntries(const Cone &cone) const {
    uint64_t entries = 1;
    for (Value input : cone.inputs)
      entries = llvm::SaturatingMultiply(entries, getAxis(input).size);
    return entries;
  }

  /// Joins the cones of the operands. An operand that has at most 1/`narrowing`
  /// as many values as its cone has entries is taken as an input instead.
  Cone joinOperands(Operation *op, uint64_t narrowing) const {
    Cone cone;
    for (Value operand : op->getOperands()) {
      const auto *inner = cones.find(operand);
      if (inner == cones.end() || inner->second.ops.size() > maxInnerOps ||
          getAxis(operand).size * narrowing <= countEntries(inner->second)) {
        cone.inputs.insert(operand);
        continue;
      }
      cone.inputs.insert_range(inner->second.inputs);
      cone.ops.insert_range(inner->second.ops);
    }
    cone.ops.insert(op);
    return cone;
  }

  /// A much narrower operand always starts a new cone, or all its users would
  /// get large tables. A slightly narrower one does only if it must.
  void findCone(Operation *op) {
    for (uint64_t narrowing : {32, 2}) {
      Cone cone = joinOperands(op, narrowing);
      if (op->getNumResults() == 1 && countEntries(cone) <= maxEntries) {
        cones.try_emplace(op->getResult(0), std::move(cone));
        return;
      }
    }
  }

  bool isNeededOutsideCones(Value value) const {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      if (user->getNumResults() != 1)
        return true;
      const auto *outer = cones.find(user->getResult(0));
      return outer == cones.end() || outer->second.inputs.contains(value);
    });
  }

  static bool isWorthATable(const Cone &cone) {
    unsigned cost = 0;
    for (Operation *op : cone.ops)
      cost += getCost(op);
    return !cone.inputs.empty() && cost > 2 * cone.inputs.size() + 2;
  }

  /// Evaluates the cone everywhere; the last input varies fastest.
  FailureOr<SmallVector<int64_t>> fillTable(Value value,
                                            const Cone &cone) const {
    std::deque<Evaluator> steps(cone.ops.begin(), cone.ops.end());
    SmallVector<int64_t> table;
    DenseMap<Value, Attribute> values;
    for (uint64_t entry = 0, end = countEntries(cone); entry < end; ++entry) {
      uint64_t rest = entry;
      for (Value input : llvm::reverse(cone.inputs)) {
        Axis axis = getAxis(input);
        values[input] =
            IntegerAttr::get(input.getType(), axis.first + rest % axis.size);
        rest /= axis.size;
      }
      for (Evaluator &step : steps)
        if (failed(step.evaluate(values)))
          return failure();
      table.push_back(
          cast<IntegerAttr>(values[value]).getValue().getSExtValue());
    }
    return table;
  }

  Value buildLookup(Value value, ArrayRef<int64_t> table) {
    ImplicitLocOpBuilder builder(value.getLoc(), value.getDefiningOp());
    Type wide = builder.getI64Type();
    Value index = arith::ConstantIntOp::create(builder, wide, 0);
    for (Value input : cones[value].inputs) {
      Axis axis = getAxis(input);
      Value digit = builder.createOrFold<arith::SubIOp>(
          input,
          arith::ConstantIntOp::create(builder, input.getType(), axis.first));
      if (digit.getType() != wide)
        digit = arith::ExtUIOp::create(builder, wide, digit);
      index = builder.createOrFold<arith::MulIOp>(
          index, arith::ConstantIntOp::create(builder, wide, axis.size));
      index = builder.createOrFold<arith::AddIOp>(digit, index);
    }
    return LookupOp::create(builder, value.getType(), index, table);
  }

  LayerOp layer;
  ValueRanges ranges;
  uint64_t maxEntries;
  llvm::MapVector<Value, Cone> cones;
};

struct Tabulate : tile::oph::impl::TabulatePassBase<Tabulate> {
  using Base::Base;

  void runOnOperation() override {
    for (LayerOp layer : getOperation().getOps<LayerOp>())
      Tabulator(layer, maxEntries).run();
  }
};

} // namespace
