//===- UpdateKernel.cpp - The kernel that stores at positions -------------===//
//
// A nest steps through its outputs, so it cannot store at a computed address.
// No kernel branches on data either. So this one copies every row: to its place
// if the tile owns it, and otherwise onto one spare word.
//
//===----------------------------------------------------------------------===//

#include "UpdateKernel.h"

#include "tile/Planner/StepCalls.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <array>

using namespace mlir;
using namespace tile;

namespace {
enum Operand { kWhole, kSpare, kPart, kPositions };
/// Outermost first.
enum Loop { kMatrices, kRows, kRuns, kUnits, kNumLoops };

/// A worker's block. It starts with the trips of each loop, less one. Offsets
/// and steps are in bytes, but for that of the units.
enum Word {
  kStarts = kNumLoops,
  kWholeMatrixStep = kStarts + int{kPositions} + 1,
  kPartMatrixStep,
  kPositionsMatrixStep,
  kPartRowStep,
  kFirstRow,
  kNumRows,
  /// Own row r lies at r * kRowStep + (r >> kPanelShift) * kPanelJump.
  kRowStep,
  kPanelShift,
  kPanelJump,
  kWholeRunStep,
  kPartRunStep,
  kUnitStep,
  kNumWords
};

using WorkBlock = std::array<int32_t, kNumWords>;

/// The loops of an update, with their steps in bytes.
struct Walks {
  explicit Walks(const RowUpdate &update);

  int unit;
  std::array<int64_t, kNumLoops> trips;
  std::array<int64_t, kNumLoops> whole = {}, part = {}, positions = {};
  /// The loops of the shard along its rows, innermost first.
  SmallVector<StorageLoop, 2> rows;
};

class KernelWriter {
public:
  KernelWriter(worker::LaunchOp launch, UpdateKind kind)
      : builder(ImplicitLocOpBuilder::atBlockBegin(launch.getLoc(),
                                                   launch.getBody())),
        kind(kind) {}

  void write();

private:
  using Values = SmallVector<Value, 3>;

  Value number(int value) {
    return arith::ConstantIntOp::create(builder, value, 32);
  }
  Value word(int position) {
    return worker::WordOp::create(builder, builder.getI32Type(), position);
  }
  Value add(Value lhs, Value rhs) {
    return arith::AddIOp::create(builder, lhs, rhs);
  }
  Value multiply(Value lhs, Value rhs) {
    return arith::MulIOp::create(builder, lhs, rhs);
  }
  Value start(Operand operand) {
    return add(
        worker::AddressOp::create(builder, builder.getI32Type(), operand),
        word(kStarts + int(operand)));
  }
  void loop(Loop loop, ValueRange initial,
            llvm::function_ref<Values(ValueRange)> body);
  void writeMatrix(Value whole, Value part, Value positions);
  void writeRow(Value whole, Value part, Value position);
  void writeRun(Value to, Value from, Value step);

  ImplicitLocOpBuilder builder;
  UpdateKind kind;
};
} // namespace

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

Walks::Walks(const RowUpdate &update)
    : unit(update.elementBytes),
      trips{update.shard.extents[0], update.count, 1, 1} {
  const Shard &shard = update.shard;
  int64_t bytes = update.elementBytes;
  whole[kMatrices] = shard.padded[1] * shard.padded[2] * bytes;
  part[kRows] = shard.padded[2] * bytes;
  part[kMatrices] = update.count * part[kRows];
  positions[kRows] = sizeof(int32_t);
  positions[kMatrices] =
      update.hasOwnPositions * update.count * positions[kRows];
  whole[kUnits] = part[kUnits] = bytes;
  for (const StorageLoop &loop : llvm::reverse(shard.loops)) {
    if (loop.dim == 1)
      rows.push_back(loop);
    if (loop.dim != 2)
      continue;
    Loop own = loop.step == 1 ? kUnits : kRuns;
    trips[own] = loop.count;
    whole[own] = loop.stride * bytes;
    part[own] = loop.step * bytes;
  }
  if (whole[kUnits] != bytes)
    return;
  unit = std::gcd(trips[kUnits] * bytes, planner::kBufferUnit);
  trips[kUnits] = trips[kUnits] * bytes / unit;
  whole[kUnits] = part[kUnits] = unit;
}

UpdateKind tile::getUpdateKind(const RowUpdate &update) {
  Walks walks(update);
  return {walks.unit, walks.trips[kMatrices] > 1, walks.rows.size() > 1,
          walks.trips[kRuns] > 1};
}

/// The block of a worker that does it all.
static WorkBlock getWholeBlock(const RowUpdate &update, const Walks &walks) {
  WorkBlock block = {};
  for (int loop : llvm::seq<int>(kNumLoops))
    block[loop] = walks.trips[loop] - 1;
  block[kWholeMatrixStep] = walks.whole[kMatrices];
  block[kPartMatrixStep] = walks.part[kMatrices];
  block[kPositionsMatrixStep] = walks.positions[kMatrices];
  block[kPartRowStep] = walks.part[kRows];
  block[kFirstRow] = update.shard.origin[1];
  block[kNumRows] = update.shard.extents[1];
  if (!walks.rows.empty())
    block[kRowStep] = walks.rows[0].stride * update.elementBytes;
  if (walks.rows.size() > 1) {
    block[kPanelShift] = llvm::Log2_64(walks.rows[1].step);
    block[kPanelJump] = walks.rows[1].stride * update.elementBytes -
                        walks.rows[1].step * block[kRowStep];
  }
  block[kWholeRunStep] = walks.whole[kRuns];
  block[kPartRunStep] = walks.part[kRuns];
  block[kUnitStep] = walks.whole[kUnits] / walks.unit;
  return block;
}

/// Cuts the loop `cut` among so many `workers`.
static WorkTable deal(const WorkBlock &all, const Walks &walks, Loop cut,
                      int workers) {
  WorkTable table;
  int64_t first = 0;
  std::vector<int64_t> shares =
      Partition::deal(walks.trips[cut], workers).extents;
  shares.resize(kNumWorkers);
  for (auto [worker, share] : llvm::enumerate(shares)) {
    WorkBlock block = all;
    block[share > 0 ? cut : kMatrices] = share - 1;
    int32_t *starts = &block[kStarts];
    starts[kWhole] = first * walks.whole[cut];
    starts[kSpare] = worker * planner::kBufferUnit;
    starts[kPart] = first * walks.part[cut];
    starts[kPositions] = first * walks.positions[cut];
    llvm::append_range(table, block);
    first += share;
  }
  return table;
}

planner::Call tile::getUpdateCall(const RowUpdate &update,
                                  const CompiledKernel &kernel) {
  Walks walks(update);
  WorkBlock all = getWholeBlock(update, walks);
  WorkTable best = deal(all, walks, kMatrices, 1);
  // Rows that meet must keep their order, and no two workers may share a word.
  auto mayCut = [&](Loop cut) {
    return cut == kRows
               ? update.areDistinct && all[kRowStep] % sizeof(int32_t) == 0
               : walks.whole[cut] % sizeof(int32_t) == 0;
  };
  for (Loop cut : {kMatrices, kRows, kRuns, kUnits})
    if (mayCut(cut))
      if (WorkTable table = deal(all, walks, cut, kNumWorkers);
          kernel.cycles.evaluate(table) < kernel.cycles.evaluate(best))
        best = std::move(table);

  auto span = [](int buffer, int64_t bytes) {
    return planner::Call::Operand{
        {buffer}, int64_t(llvm::alignTo(bytes, sizeof(int32_t)))};
  };
  int64_t matrices = walks.trips[kMatrices];
  return {&kernel,
          {span(0, update.shard.size() * update.elementBytes),
           span(planner::kScratchBuffer, kNumWorkers * planner::kBufferUnit),
           span(1, matrices * walks.part[kMatrices]),
           span(2, (update.hasOwnPositions ? matrices : 1) * update.count *
                       sizeof(int32_t))},
          std::move(best)};
}

//===----------------------------------------------------------------------===//
// Code
//===----------------------------------------------------------------------===//

void KernelWriter::loop(Loop loop, ValueRange initial,
                        llvm::function_ref<Values(ValueRange)> body) {
  auto op = worker::LoopOp::create(builder, Trips{Trips::Kind::Count, loop, 1},
                                   initial);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  worker::YieldOp::create(builder, body(op.getBody()->getArguments()));
}

void KernelWriter::writeRun(Value to, Value from, Value step) {
  Type i32 = builder.getI32Type();
  Type data = kind.unit == 8 ? VectorType::get(2, builder.getF32Type()) : i32;
  loop(kUnits, {to, from}, [&](ValueRange at) -> Values {
    Value one = number(1);
    auto load = worker::LoadOp::create(builder, data, i32, at[1], one, one,
                                       kPart, kind.unit, kind.unit);
    return {worker::StoreOp::create(builder, i32, load.getValue(), at[0], one,
                                    step, kWhole, kind.unit, kind.unit),
            load.getNext()};
  });
}

void KernelWriter::writeRow(Value whole, Value part, Value position) {
  Value row = arith::SubIOp::create(builder, position, word(kFirstRow));
  Value isOwn = arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, row,
                                      word(kNumRows));
  Value offset = multiply(row, word(kRowStep));
  if (kind.hasPanels) {
    Value panel = arith::ShRUIOp::create(builder, row, word(kPanelShift));
    offset = add(offset, multiply(panel, word(kPanelJump)));
  }
  Value to = arith::SelectOp::create(builder, isOwn, add(whole, offset),
                                     start(kSpare));
  Value moves = arith::ExtUIOp::create(builder, builder.getI32Type(), isOwn);
  Value step = multiply(moves, word(kUnitStep));
  if (!kind.hasRuns)
    return writeRun(to, part, step);
  Value runStep = multiply(moves, word(kWholeRunStep));
  loop(kRuns, {to, part}, [&](ValueRange at) -> Values {
    writeRun(at[0], at[1], step);
    return {add(at[0], runStep), add(at[1], word(kPartRunStep))};
  });
}

void KernelWriter::writeMatrix(Value whole, Value part, Value positions) {
  loop(kRows, {part, positions}, [&](ValueRange at) -> Values {
    Type i32 = builder.getI32Type();
    Value one = number(1);
    auto position = worker::LoadOp::create(builder, i32, i32, at[1], one, one,
                                           kPositions, 4, 4);
    writeRow(whole, at[0], position.getValue());
    return {add(at[0], word(kPartRowStep)), position.getNext()};
  });
}

void KernelWriter::write() {
  auto busy = worker::WhenOp::create(
      builder, Trips{Trips::Kind::AtLeast, kMatrices, 0}, ValueRange());
  builder.setInsertionPointToStart(busy.getBody());
  Values starts = {start(kWhole), start(kPart), start(kPositions)};
  if (kind.hasMatrices)
    loop(kMatrices, starts, [&](ValueRange at) -> Values {
      writeMatrix(at[0], at[1], at[2]);
      return {add(at[0], word(kWholeMatrixStep)),
              add(at[1], word(kPartMatrixStep)),
              add(at[2], word(kPositionsMatrixStep))};
    });
  else
    writeMatrix(starts[0], starts[1], starts[2]);
  worker::YieldOp::create(builder);
}

worker::KernelOp tile::createUpdateKernel(Location location, UpdateKind kind) {
  int alignment = std::max(kind.unit, 4);
  OperandRule rules[] = {
      {.read = true, .written = true, .alignment = alignment},
      {.written = true, .alignment = alignment},
      {.read = true, .alignment = alignment},
      {.read = true, .alignment = 4}};
  OpBuilder builder(location.getContext());
  auto kernel = worker::KernelOp::create(builder, location, "update", "update",
                                         kNumWords, rules);
  builder.setInsertionPointToStart(kernel.getBody());
  KernelWriter(worker::LaunchOp::create(builder, location), kind).write();
  return kernel;
}
