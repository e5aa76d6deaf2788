//===- Encode.cpp - Turns timed rows and programs into words --------------===//

#include "SupervisorCode.h"

#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Dialect/C600/Transforms/Passes.h"

#include "mlir/IR/Threading.h"

namespace tile::c600 {
#define GEN_PASS_DEF_ENCODEPASS
#include "tile/Dialect/C600/Transforms/Passes.h.inc"
} // namespace tile::c600

using namespace mlir;
using namespace tile;
using namespace tile::c600;

namespace {
using KernelAddresses = DenseMap<StringAttr, uint32_t>;

class TileEncoder {
public:
  TileEncoder(TileOp tile, const KernelAddresses &kernels)
      : tile(tile), kernels(kernels) {}

  LogicalResult run(uint32_t maxPatchedWords);

private:
  LogicalResult encodeRows();
  LogicalResult matchRowsWithProgram();
  /// The addresses between the reserved segments and the next data.
  std::pair<uint32_t, uint32_t> findRoom();
  /// Lays out the rows and the code, and returns where they end.
  uint32_t layOut(uint32_t begin, uint32_t maxPatchedWords);
  void replaceOps();

  TileOp tile;
  const KernelAddresses &kernels;
  ProgramOp program;
  SmallVector<TimedRowOp> timedRows;
  DenseMap<StringAttr, size_t> rowOfPhase;
  /// One for each timed row, and then the bare return if the tile is ever idle.
  SmallVector<Shared<Words>> rows;
  RowStorage storage;
  Words code;
};
} // namespace

LogicalResult TileEncoder::encodeRows() {
  for (TimedRowOp op : timedRows) {
    if (!rowOfPhase.try_emplace(op.getPhaseAttr().getAttr(), rows.size())
             .second)
      return op.emitOpError()
             << "is the tile's second for " << op.getPhaseAttr();
    // Only the program knows m6, and no instruction word depends on its value.
    TimedRow row = *op.getEvents();
    row.m6.emplace();
    llvm::Expected<BuiltRow> built = buildRow(row);
    if (!built)
      return op.emitOpError()
             << "cannot be encoded: " << toString(built.takeError());
    rows.push_back(encodeRow(built->instructions));
  }
  return success();
}

LogicalResult TileEncoder::matchRowsWithProgram() {
  llvm::BitVector entered(timedRows.size());
  bool idles = false;
  for (const Command &command : *program.getCommands()) {
    if (command.kind != Command::Kind::Exchange)
      continue;
    auto row = rowOfPhase.find(program.getSymbol(command).getAttr());
    if (row == rowOfPhase.end()) {
      idles = true;
      continue;
    }
    entered.set(row->second);
    TimedRowOp op = timedRows[row->second];
    if (command.pointers.empty() &&
        llvm::any_of(op.getEvents()->baseWrites,
                     [](TimedBaseWrite write) { return write.fromM6; }))
      return op.emitOpError("reads m6, which the program does not set");
  }
  if (int row = entered.find_first_unset(); row >= 0)
    return timedRows[row].emitOpError("is never entered");
  if (idles)
    rows.push_back(Words{kReturnWord});
  return success();
}

std::pair<uint32_t, uint32_t> TileEncoder::findRoom() {
  uint32_t begin = kRuntimeStateEnd, end = kInterleavedBegin;
  for (SegmentOp segment : tile.getOps<SegmentOp>())
    if (segment.getUse() != SegmentUse::Data)
      begin =
          std::max<uint32_t>(begin, segment.getAddress() + segment.getSize());
  for (SegmentOp segment : tile.getOps<SegmentOp>())
    if (segment.getUse() == SegmentUse::Data &&
        uint32_t(segment.getAddress() + segment.getSize()) > begin)
      end = std::min(end, getElementBegin(getElement(segment.getAddress())));
  return {begin, std::max(begin, end)};
}

uint32_t TileEncoder::layOut(uint32_t begin, uint32_t maxPatchedWords) {
  storage = storeRows(rows, begin, maxPatchedWords);
  SmallVector<Callee> callees;
  for (auto symbol : program.getSymbols().getAsRange<FlatSymbolRefAttr>()) {
    Callee &callee = callees.emplace_back();
    if (auto row = rowOfPhase.find(symbol.getAttr()); row != rowOfPhase.end())
      callee = {storage.entries[row->second], /*active=*/true};
    else if (uint32_t kernel = kernels.lookup(symbol.getAttr()))
      callee.entry.address = kernel;
    else if (!rows.empty())
      callee.entry = storage.entries.back();
  }
  code = generateCode(*program.getCommands(), callees, storage.end);
  return std::max<uint32_t>(storage.end + 4 * code.size(),
                            storage.rowsEnd + kFetchAheadBytes);
}

void TileEncoder::replaceOps() {
  SmallVector<int32_t> steps;
  for (const Command &command : *program.getCommands())
    if (command.kind == Command::Kind::Call)
      steps.push_back(command.step);
  if (!steps.empty())
    tile.setSteps(ArrayRef(steps));

  OpBuilder builder(program);
  auto getLocation = [&](const RowStorage::Block &block) {
    return block.row < timedRows.size() ? timedRows[block.row].getLoc()
                                        : program.getLoc();
  };
  CodeOp::create(builder, program.getLoc(), tile.getEntry(),
                 Words{generateJump(storage.end)});
  CodeOp::create(builder, program.getLoc(), storage.end, std::move(code));
  for (const RowStorage::Block &row : storage.rows)
    RowOp::create(builder, getLocation(row), row.address, row.words);
  for (const RowStorage::Block &table : storage.patchTables)
    SegmentOp::create(builder, getLocation(table), SegmentUse::Rows,
                      table.address, 4 * table.words->size(), table.words);
  for (TimedRowOp op : timedRows)
    op.erase();
  program.erase();
}

LogicalResult TileEncoder::run(uint32_t maxPatchedWords) {
  llvm::append_range(timedRows, tile.getOps<TimedRowOp>());
  if (tile.getOps<ProgramOp>().empty())
    return timedRows.empty() ? success()
                             : timedRows[0].emitOpError("is never entered");
  program = *tile.getOps<ProgramOp>().begin();
  if (failed(encodeRows()) || failed(matchRowsWithProgram()))
    return failure();

  auto [begin, limit] = findRoom();
  uint32_t end = layOut(begin, maxPatchedWords);
  // Patches cost cycles, so take no more of them than it takes to fit.
  for (uint32_t words : {1, 4, 16, 64, 256, 1 << 16})
    if (end > limit && words > maxPatchedWords)
      end = layOut(begin, words);
  if (end > limit)
    return tile.emitOpError()
           << "needs " << end - begin << " bytes for its program and rows, but "
           << "has " << limit - begin << " (logical tile "
           << toLogical(tile.getNumber()) << ")";
  replaceOps();
  return success();
}

namespace {
struct EncodePass : c600::impl::EncodePassBase<EncodePass> {
  using Base::Base;

  void runOnOperation() override {
    KernelAddresses kernels;
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      kernels[kernel.getSymNameAttr()] = kernel.getAddress();
    auto tiles = llvm::to_vector(getOperation().getOps<TileOp>());
    if (failed(failableParallelForEach(&getContext(), tiles, [&](TileOp tile) {
          return TileEncoder(tile, kernels).run(maxPatchedWords);
        })))
      signalPassFailure();
  }
};
} // namespace
