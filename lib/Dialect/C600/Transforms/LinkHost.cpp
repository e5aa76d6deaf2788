//===- LinkHost.cpp - Turns a host program into code and tables -----------===//

#include "LinkHost.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

static_assert(host::Direction(Direction::Read) == host::Direction::Read &&
              host::Direction(Direction::Write) == host::Direction::Write);

void HostLinker::add(host::ProgramBuilder &code, Block &block) {
  for (Operation &each : block)
    llvm::TypeSwitch<Operation *>(&each)
        .Case([&](HostCaseOp op) {
          code.beginCase(op.getFirst(), op.getLast());
          add(code, *op.getBody());
          code.endCase();
        })
        .Case([&](HostTransferOp op) {
          SmallVector<host::Run> runs;
          for (HostPhasesOp phases : op.getOps<HostPhasesOp>())
            runs.push_back({phases.getCount(), phases.getBytes(),
                            phases.getTargets().value_or(ArrayRef<int>())});
          code.transfer(host::Direction(op.getDirection()), *op.getRanges(),
                        runs);
        })
        .Case([&](HostExchangeOp op) { code.exchange(rows.lookup(op)); })
        .Case([&](HostMergeOp op) {
          code.merge({uint32_t(op.getSource()), 4 * op.getCount()},
                     op.getDestination());
        })
        .Case([&](HostRunOp) {
          uint32_t status = program.getParentOp().getStatus();
          code.run({status, status ? 4 * kStatusWords : 0});
        });
}

host::ProgramBuilder
HostLinker::build(const host::ProgramBuilder::Addresses &addresses) {
  host::ProgramBuilder code(program.getParentOp().getNumber(),
                            program.getSlot(), addresses);
  add(code, *program.getBody());
  code.finish();
  return code;
}

FailureOr<HostLinker> HostLinker::measure(TileOp tile, SupportSizes &sizes) {
  auto programs = tile.getOps<HostProgramOp>();
  if (programs.empty())
    return tile.emitOpError("has no host program; run c600-plan-host first");
  HostLinker linker(*programs.begin());
  WalkResult result = linker.program.walk([&](HostExchangeOp op) -> WalkResult {
    if (!op.getEvents()->isActive())
      return success();
    llvm::Expected<BuiltRow> row = buildRow(*op.getEvents());
    if (!row)
      return op.emitOpError()
             << "cannot be encoded: " << toString(row.takeError());
    linker.rows[op] = encodeRow(row->instructions);
    return success();
  });
  if (result.wasInterrupted())
    return failure();

  host::ProgramBuilder code = linker.build({});
  linker.rowBytes = 4 * code.getRows().size();
  sizes.hostProgram = linker.rowBytes + 4 * code.getCode().size();
  sizes.hostTables = 4 * code.getSpilledTables().size();
  return linker;
}

void HostLinker::link(ImplicitLocOpBuilder &builder, const MemoryMap &map,
                      Routines &routines) {
  uint32_t begin = map.hostProgram + rowBytes;
  host::ProgramBuilder code = build({.rows = uint32_t(map.hostProgram),
                                     .code = begin,
                                     .spilledTables = uint32_t(map.hostTables),
                                     .program = uint32_t(map.program)});
  Words state((kHostTablesBegin - kRuntimeStateBegin) / 4);
  llvm::append_range(state, code.getTables());
  SegmentOp::create(builder, SegmentUse::Runtime, kRuntimeStateBegin,
                    map.framesEnd - kRuntimeStateBegin, std::move(state));
  if (ArrayRef<uint32_t> tables = code.getSpilledTables(); !tables.empty())
    SegmentOp::create(builder, SegmentUse::Tables, map.hostTables,
                      4 * tables.size(), tables.vec());
  routines.linkRuntime(builder, begin, code.getResume());
  Words words = code.getRows().vec();
  llvm::append_range(words, code.getCode());
  CodeOp::create(builder, FlatSymbolRefAttr(), map.hostProgram,
                 std::move(words))
      .setHost(true);
  program.erase();
}
