//===- Tiles.cpp - Turns steps of all tiles into each tile's program ------===//

#include "Lowering.h"

#include "tile/Target/Machine/CallingConvention.h"

#include "mlir/IR/Threading.h"
#include "llvm/ADT/AddressRanges.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

static_assert(tile::abi::kOverflowOffset + kStatusWords ==
              tile::abi::kAssertionOffset + 1);

namespace {
/// A call or a phase, arranged for looking up one tile's part in it.
struct Step {
  Operation *op = nullptr;
  /// The case and the repeats around it, the outermost first.
  SmallVector<Operation *, 2> scopes;
  /// For a call: its buffers, the work table of each group, and the groups of
  /// each tile, numbered before the mapping.
  SmallVector<const AllocationTable *> buffers;
  std::vector<Shared<WorkTable>> work;
  std::vector<SmallVector<uint32_t, 2>> groupsOfTile;
  bool mayFault = false;
  /// For a phase: its symbol, and the row of each tile after the mapping.
  FlatSymbolRefAttr phase;
  std::vector<TimedRow> rows;
};

/// Fills one c600.tile. Different tiles may be filled at once.
class TileBuilder {
public:
  /// `part` is the tile's number before the mapping.
  TileBuilder(TileOp tile, int part)
      : builder(
            ImplicitLocOpBuilder::atBlockEnd(tile.getLoc(), tile.getBody())),
        logicalTile(toLogical(tile.getNumber())), part(part) {}

  void addSegments(ArrayRef<exchange::BufferOp> buffers);
  /// Takes the tile's rows out of `steps`.
  void addProgram(MutableArrayRef<Step> steps);

private:
  void addCalls(const Step &step, uint32_t number);
  void addExchange(Step &step);
  Command &addCommand(Command::Kind kind, FlatSymbolRefAttr symbol);
  void addPointer(uint32_t address, uint32_t stride);
  uint32_t getAddress(Value buffer) const;
  /// Ends and begins scopes until just the `wanted` ones are open.
  void enter(ArrayRef<Operation *> wanted);
  void beginScope(Operation *op);
  void endScope();

  ImplicitLocOpBuilder builder;
  int logicalTile;
  int part;
  llvm::MapVector<Attribute, uint32_t> symbols;
  std::vector<Command> commands;

  /// A case or a repeat that is open.
  struct Scope {
    Operation *op;
    size_t command;
    /// The pointers into its record, by command and position.
    SmallVector<std::pair<size_t, size_t>> moving;
  };
  SmallVector<Scope, 2> scopes;
};
} // namespace

void TileBuilder::addSegments(ArrayRef<exchange::BufferOp> buffers) {
  llvm::AddressRanges data;
  for (exchange::BufferOp buffer : buffers) {
    auto [bytes, address, stride] = buffer.getAllocations()->lookup(part);
    uint32_t last = address + stride * (buffer.getMembers().value_or(1) - 1);
    data.insert({address, last + bytes});
  }
  for (llvm::AddressRange range : data)
    SegmentOp::create(builder, SegmentUse::Data, range.start(), range.size(),
                      Shared<Words>());
}

Command &TileBuilder::addCommand(Command::Kind kind, FlatSymbolRefAttr symbol) {
  return commands.emplace_back(
      kind, symbols.insert({symbol, symbols.size()}).first->second);
}

/// Until the repeat ends, a pointer into its record holds a first address. In a
/// verified placement, all that moves has one stride.
void TileBuilder::addPointer(uint32_t address, uint32_t stride) {
  if (stride != 0) {
    commands[scopes.back().command].stride = stride;
    scopes.back().moving.emplace_back(commands.size() - 1,
                                      commands.back().pointers.size());
  }
  commands.back().pointers.push_back({address, /*inRecord=*/stride != 0});
}

void TileBuilder::addCalls(const Step &step, uint32_t number) {
  auto call = cast<exchange::CallOp>(step.op);
  const CallTable &table = *call.getCalls();
  for (uint32_t group : step.groupsOfTile[part]) {
    Command &command = addCommand(
        Command::Kind::Call,
        cast<FlatSymbolRefAttr>(call.getKernels()[table[group].kernel]));
    command.step = number;
    command.work = step.work[group];
    for (CallOperand operand : table[group].operands) {
      Allocation allocation = step.buffers[operand.buffer]->lookup(part);
      addPointer(allocation.address + operand.offset, allocation.stride);
    }
  }
}

void TileBuilder::addExchange(Step &step) {
  addCommand(Command::Kind::Exchange, step.phase);
  TimedRow &row = step.rows[logicalTile];
  if (!row.isActive())
    return;
  if (std::optional<AddressSequence> m6 = std::exchange(row.m6, std::nullopt))
    addPointer(m6->first, m6->stride);
  assert(llvm::none_of(row.messages,
                       [](const TimedMessage &message) {
                         return message.address.moves();
                       }) &&
         "one m6 serves a whole record");
  TimedRowOp::create(builder, step.op->getLoc(), step.phase, std::move(row));
}

uint32_t TileBuilder::getAddress(Value buffer) const {
  return exchange::getBufferOp(buffer).getAllocations()->lookup(part).address;
}

void TileBuilder::beginScope(Operation *op) {
  scopes.emplace_back(op, commands.size());
  if (auto branch = dyn_cast<exchange::CaseOp>(op)) {
    commands.push_back(
        {.kind = Command::Kind::Case, .count = branch.getNumber()});
    return;
  }
  auto repeat = cast<exchange::RepeatOp>(op);
  Value condition = repeat.getCondition();
  commands.push_back({.kind = Command::Kind::Repeat,
                      .count = repeat.getCount(),
                      .condition = condition ? getAddress(condition) : 0});
}

/// A record starts at the lowest moving address that the tile uses.
void TileBuilder::endScope() {
  Scope scope = scopes.pop_back_val();
  SmallVector<uint32_t *> addresses;
  for (auto [command, pointer] : scope.moving)
    addresses.push_back(&commands[command].pointers[pointer].value);
  if (!addresses.empty()) {
    uint32_t record = *llvm::min_element(llvm::make_pointee_range(addresses));
    for (uint32_t *address : addresses)
      *address -= record;
    commands[scope.command].pointers.push_back({record});
  }
  commands.emplace_back(isa<exchange::CaseOp>(scope.op)
                            ? Command::Kind::EndCase
                            : Command::Kind::EndRepeat);
}

void TileBuilder::enter(ArrayRef<Operation *> wanted) {
  while (!scopes.empty() && !llvm::is_contained(wanted, scopes.back().op))
    endScope();
  for (Operation *op : wanted.drop_front(scopes.size()))
    beginScope(op);
}

void TileBuilder::addProgram(MutableArrayRef<Step> steps) {
  for (auto [number, step] : llvm::enumerate(steps)) {
    enter(step.scopes);
    if (step.phase)
      addExchange(step);
    else
      addCalls(step, number);
  }
  enter({});
  if (auto rows = builder.getBlock()->getOps<TimedRowOp>(); !rows.empty())
    builder.setInsertionPoint(*rows.begin());
  ProgramOp::create(builder,
                    builder.getArrayAttr(llvm::to_vector(symbols.keys())),
                    std::move(commands));
}

static void indexCalls(Step &step, exchange::CallOp call) {
  for (Value buffer : call.getBuffers())
    step.buffers.push_back(&*exchange::getBufferOp(buffer).getAllocations());
  step.groupsOfTile.resize(kNumTiles);
  for (auto [number, group] : llvm::enumerate(*call.getCalls())) {
    step.work.emplace_back(group.work);
    for (int tile : group.tiles)
      step.groupsOfTile[tile].push_back(number);
  }
}

LogicalResult c600::createTiles(OpBuilder &builder,
                                const FunctionProgram &source,
                                ArrayRef<PhaseOp> phases) {
  MLIRContext *context = builder.getContext();
  func::FuncOp function = source.function;
  std::vector<Step> steps(source.stepOps.begin(), source.stepOps.end());
  for (PhaseOp phase : phases)
    steps[phase.getStep()].phase =
        FlatSymbolRefAttr::get(phase.getSymNameAttr());
  SymbolTableCollection symbols;
  for (Step &step : steps) {
    step.mayFault = mayFault(step.op, symbols);
    for (Operation *scope = step.op->getParentOp(); scope != function;
         scope = scope->getParentOp())
      step.scopes.insert(step.scopes.begin(), scope);
  }
  auto prepare = [&](Step &step) -> LogicalResult {
    if (auto call = dyn_cast<exchange::CallOp>(step.op)) {
      indexCalls(step, call);
      return success();
    }
    auto rows = source.getTimedRows(cast<exchange::PhaseOp>(step.op));
    if (failed(rows))
      return failure();
    step.rows = std::move(*rows);
    return success();
  };
  if (failed(failableParallelForEach(context, steps, prepare)))
    return failure();

  // A tile that is not in use may still lend its lane to its partner.
  TileMapping mapping = getIdentityMapping(kNumTiles);
  llvm::copy(source.mapping, mapping.begin());
  ArrayRef<exchange::BufferOp> buffers = source.bufferOps;
  auto takesPart = [&](int part) {
    return llvm::any_of(buffers,
                        [&](exchange::BufferOp buffer) {
                          return buffer.getAllocations()->lookup(part).bytes !=
                                 0;
                        }) ||
           llvm::any_of(steps, [&](const Step &step) {
             return step.phase ? step.rows[mapping[part]].isActive()
                               : !step.groupsOfTile[part].empty();
           });
  };
  int unused = source.numTiles;
  if (unused < kNumTiles && takesPart(unused) &&
      llvm::any_of(
          source.repeats,
          [](auto &repeat) { return repeat.condition.has_value(); }))
    return function.emitOpError(
        "borrows a lane from a tile that is not in use, "
        "and so cannot follow a repeat's condition");
  std::vector<int> parts(kNumTiles);
  for (auto [part, logical] : llvm::enumerate(mapping))
    parts[toPhysical(logical)] = part;
  SmallVector<TileOp> tiles;
  for (auto [physical, part] : llvm::enumerate(parts))
    if (takesPart(part))
      tiles.push_back(
          TileOp::create(builder, function.getLoc(), physical, kEntryPoint));

  parallelForEach(context, tiles, [&](TileOp tile) {
    int part = parts[tile.getNumber()];
    if (llvm::any_of(steps, [&](const Step &step) {
          return step.mayFault && !step.groupsOfTile[part].empty();
        }))
      tile.setStatus(tile::abi::kStatusBegin);
    TileBuilder tileBuilder(tile, part);
    tileBuilder.addSegments(buffers);
    tileBuilder.addProgram(steps);
  });
  return success();
}
