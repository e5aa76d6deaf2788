//===- Link.cpp - Lays out each tile's code, rows and tables --------------===//

#include "LinkHost.h"
#include "Routines.h"

#include "tile/Dialect/C600/Transforms/Passes.h"
#include "tile/Placement/RowStorage.h"

#include "mlir/IR/Threading.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace tile::c600 {
#define GEN_PASS_DEF_LINKPASS
#include "tile/Dialect/C600/Transforms/Passes.h.inc"
} // namespace tile::c600

using namespace mlir;
using namespace tile;
using namespace tile::c600;
using supervisor::ProgramBuilder;

namespace {
class TileLinker {
public:
  TileLinker(TileOp tile, ProgramOp program, Routines &routines)
      : tile(tile), program(program), routines(routines),
        builder(program.getLoc(), program) {}

  LogicalResult run(uint32_t maxPatchedWords);

private:
  void collectCalls();
  LogicalResult collectRows();
  FailureOr<RowStorage> layOut(uint32_t maxPatchedWords);

  /// Without `storage`, all addresses are 0 and nothing is patched.
  ProgramBuilder buildProgram(const RowStorage *storage);
  void createRows(const RowStorage &storage);
  void createTables(const MemoryMap &map);

  TileOp tile;
  ProgramOp program;
  Routines &routines;
  ImplicitLocOpBuilder builder;

  SupportSizes sizes;
  /// The position of each among `sizes`.
  llvm::MapVector<Attribute, size_t> kernels;
  llvm::MapVector<ArrayRef<int32_t>, size_t> tables;
  SmallVector<int32_t> callSteps;
  /// For each exchange of the program its row, or null if the tile sits it out.
  SmallVector<EncodedRowOp> rows;
};
} // namespace

void TileLinker::collectCalls() {
  int depth = 0;
  for (const Command &command : *program.getCommands()) {
    if (command.kind == Command::Kind::Repeat)
      sizes.outerLoops = std::max(sizes.outerLoops, depth++);
    depth -= command.kind == Command::Kind::EndRepeat;
    if (command.kind != Command::Kind::Call)
      continue;
    callSteps.push_back(command.step);
    if (FlatSymbolRefAttr symbol = program.getSymbol(command);
        kernels.try_emplace(symbol, kernels.size()).second) {
      const CompiledKernel &kernel = routines.getKernel(symbol);
      sizes.kernels.push_back(4 * kernel.code.size());
      sizes.framePages = std::max(sizes.framePages, kernel.framePages);
    }
    if (tables.try_emplace(*command.work, tables.size()).second)
      sizes.tables.push_back(4 * command.work->size());
  }
}

LogicalResult TileLinker::collectRows() {
  DenseMap<Attribute, EncodedRowOp> rowOfPhase;
  for (EncodedRowOp row : tile.getOps<EncodedRowOp>())
    if (!rowOfPhase.try_emplace(row.getPhaseAttr(), row).second)
      return row.emitOpError()
             << "is the tile's second for " << row.getPhaseAttr();
  for (const Command &command : *program.getCommands())
    if (command.kind == Command::Kind::Exchange)
      rows.push_back(rowOfPhase.lookup(program.getSymbol(command)));
  DenseSet<Operation *> entered(rows.begin(), rows.end());
  for (EncodedRowOp row : tile.getOps<EncodedRowOp>())
    if (!entered.contains(row))
      return row.emitOpError("is never entered");
  return success();
}

FailureOr<RowStorage> TileLinker::layOut(uint32_t maxPatchedWords) {
  llvm::AddressRanges buffers;
  uint32_t buffersBegin = kLoadableEnd;
  for (SegmentOp segment : tile.getOps<SegmentOp>()) {
    uint32_t begin = segment.getAddress(), end = begin + segment.getSize();
    buffers.insert({begin, end});
    if (end > kStacksEnd)
      buffersBegin = std::clamp(begin, kStacksEnd, buffersBegin);
  }
  auto words = llvm::map_to_vector(rows, [](EncodedRowOp row) {
    return row ? ArrayRef(*row.getWords()) : ArrayRef(kReturnWord);
  });
  RowStorage storage = storeRows(sizes, words, buffersBegin, maxPatchedWords);
  MemoryMap &map = storage.map;
  llvm::AddressRange state(kRuntimeStateBegin, map.spareBegin);
  bool isBelow = map.fitsBelow(buffersBegin) &&
                 llvm::none_of(buffers, [&](llvm::AddressRange buffer) {
                   return buffer.intersects(state);
                 });
  if (isBelow || map.moveBetween(buffers, storage.sizes))
    return storage;
  return tile.emitOpError()
         << llvm::formatv("has no room around its buffers for {0} bytes of "
                          "code, {1} of rows "
                          "and {2} of work tables (logical tile {3})",
                          llvm::sum_of(sizes.kernels) + storage.sizes.program +
                              sizes.hostProgram,
                          storage.sizes.rows, llvm::sum_of(sizes.tables),
                          toLogical(tile.getNumber()));
}

static void addExchange(ProgramBuilder &code, const Command &command,
                        bool takesPart, uint32_t rowsBegin, RowEntry entry) {
  if (entry.patchedWords != 0)
    code.patchRow(rowsBegin + entry.sites, rowsBegin + entry.values,
                  entry.patchedWords);
  if (!takesPart)
    return code.sitOutPhase(rowsBegin + entry.offset);
  std::optional<Pointer> m6;
  if (!command.pointers.empty())
    m6 = command.pointers.front();
  code.enterPhase(rowsBegin + entry.offset, m6);
}

ProgramBuilder TileLinker::buildProgram(const RowStorage *storage) {
  const MemoryMap *map = storage ? &storage->map : nullptr;
  ProgramBuilder code(map ? map->program : 0);
  size_t row = 0;
  // Those of the open repeats.
  SmallVector<uint32_t> strides;
  auto getSavedLoop = [&] {
    return map ? map->getSavedLoop(strides.size() - 1) : 0;
  };
  for (const Command &command : *program.getCommands()) {
    switch (command.kind) {
    case Command::Kind::Call:
      code.callKernel(
          map ? map->kernels[kernels.lookup(program.getSymbol(command))] : 0,
          map ? map->tables[tables.lookup(*command.work)] : 0,
          command.pointers);
      break;
    case Command::Kind::Exchange:
      addExchange(code, command, /*takesPart=*/bool(rows[row]),
                  map ? map->rows : 0,
                  storage ? storage->entries[row] : RowEntry());
      ++row;
      break;
    case Command::Kind::Repeat:
      if (!strides.empty())
        code.saveLoop(getSavedLoop());
      strides.push_back(command.stride);
      code.beginRepeat(command.count, command.pointers.empty()
                                          ? 0
                                          : command.pointers.front().value);
      if (command.condition != 0)
        code.testCondition(command.condition);
      break;
    case Command::Kind::EndRepeat:
      code.endRepeat(strides.pop_back_val());
      if (!strides.empty())
        code.restoreLoop(getSavedLoop());
      break;
    case Command::Kind::Case:
      code.beginCase(command.count);
      break;
    case Command::Kind::EndCase:
      code.endCase();
      break;
    }
  }
  code.stop();
  return code;
}

void TileLinker::createRows(const RowStorage &storage) {
  uint32_t begin = storage.map.rows;
  for (auto [offset, number] : storage.rows) {
    if (EncodedRowOp row = rows[number])
      RowOp::create(builder, row.getLoc(), begin + offset, row.getWords());
    else
      RowOp::create(builder, begin + offset, Words{kReturnWord});
  }
  for (const RowStorage::PatchTable &table : storage.patchTables) {
    EncodedRowOp row = rows[table.row];
    uint32_t address = begin + storage.entries[table.row].offset;
    Words words;
    for (uint32_t position : table.positions)
      words.push_back(table.holdsSites ? address + 4 * position
                                       : (*row.getWords())[position]);
    SegmentOp::create(builder, row.getLoc(), SegmentUse::Rows,
                      begin + table.offset, 4 * table.positions.size(),
                      std::move(words));
  }
}

/// Tables that adjoin share a segment.
void TileLinker::createTables(const MemoryMap &map) {
  std::map<int64_t, Words> segments;
  for (auto [table, address] : llvm::zip(tables.keys(), map.tables)) {
    if (table.empty())
      continue;
    auto segment = llvm::find_if(segments, [&](const auto &before) {
      return before.first + 4 * std::ssize(before.second) == address;
    });
    llvm::append_range(
        segment == segments.end() ? segments[address] : segment->second, table);
  }
  for (auto &[address, words] : segments)
    SegmentOp::create(builder, SegmentUse::Tables, address, 4 * words.size(),
                      words);
}

LogicalResult TileLinker::run(uint32_t maxPatchedWords) {
  collectCalls();
  if (failed(collectRows()))
    return failure();
  FailureOr<HostLinker> host = HostLinker::measure(tile, sizes);
  if (failed(host))
    return failure();
  sizes.program = buildProgram(/*storage=*/nullptr).getCost().bytes;
  FailureOr<RowStorage> storage = layOut(maxPatchedWords);
  if (failed(storage))
    return failure();
  const MemoryMap &map = storage->map;

  if (!callSteps.empty())
    tile.setSteps(ArrayRef(callSteps));
  host->link(builder, map, routines);
  createTables(map);
  for (auto [symbol, address] : llvm::zip(kernels.keys(), map.kernels))
    routines.linkKernel(builder, cast<FlatSymbolRefAttr>(symbol), address);
  CodeOp::create(builder, FlatSymbolRefAttr(), map.program,
                 buildProgram(&*storage).getWords().vec());
  createRows(*storage);

  for (auto row : llvm::make_early_inc_range(tile.getOps<EncodedRowOp>()))
    row.erase();
  program.erase();
  return success();
}

static LogicalResult linkTile(TileOp tile, Routines &routines,
                              uint32_t maxPatchedWords) {
  if (auto rows = tile.getOps<TimedRowOp>(); !rows.empty())
    return (*rows.begin()).emitOpError("is not encoded; run c600-encode first");
  if (auto programs = tile.getOps<ProgramOp>(); !programs.empty())
    return TileLinker(tile, *programs.begin(), routines).run(maxPatchedWords);
  if (auto rows = tile.getOps<EncodedRowOp>(); !rows.empty())
    return (*rows.begin()).emitOpError("is never entered");
  return success();
}

namespace {
struct LinkPass : c600::impl::LinkPassBase<LinkPass> {
  using Base::Base;

  void runOnOperation() override {
    Routines routines;
    auto tiles = llvm::to_vector(getOperation().getOps<TileOp>());
    if (failed(routines.takeFrom(getOperation())) ||
        failed(failableParallelForEach(&getContext(), tiles, [&](TileOp tile) {
          return linkTile(tile, routines, maxPatchedWords);
        })))
      signalPassFailure();
  }
};
} // namespace
