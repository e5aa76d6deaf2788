//===- PlanHost.cpp - Gives each tile its host program --------------------===//

#include "HostPlan.h"

#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Dialect/C600/Transforms/Passes.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "mlir/IR/Threading.h"

#include <map>

namespace tile::c600 {
#define GEN_PASS_DEF_PLANHOSTPASS
#include "tile/Dialect/C600/Transforms/Passes.h.inc"
} // namespace tile::c600

using namespace mlir;
using namespace tile;
using namespace tile::c600;

/// By physical number.
using Tiles = std::map<int, TileOp>;

//===----------------------------------------------------------------------===//
// The phases of a relay
//===----------------------------------------------------------------------===//

/// No route is so short that a word which departs then meets a mux before 1,
/// and none so long that one which meets it then departs before 0.
constexpr int kDeparture = 78, kMeeting = 113;

static TimedRow getSendingRow(int start, uint32_t address, int directions) {
  return {.messages = {{start, 1, {address}, uint8_t(directions)}},
          .duration = std::max(start + 1, kMinRowCycles)};
}

/// Takes one word from each of `senders`, the first of which meets the mux at
/// `start`.
static TimedRow getReceivingRow(int tile, ArrayRef<int> senders, int start,
                                uint32_t address) {
  TimedRow row;
  int time = start;
  for (int sender : senders)
    row.controls.push_back({time++, {ReceiveRegister::Mux, uint32_t(sender)}});
  row.controls.push_back({time, {ReceiveRegister::Mux, kNeutralMux}});
  row.controls.push_back(
      {start + getStoreLag(tile), {ReceiveRegister::Pointer, address / 4}});
  row.duration = time + getStoreLag(tile) + kDrainCycles;
  return row;
}

/// The first of `tiles` sends the call's number to the others.
static TimedRow getNumberRow(int tile, const Tiles &tiles) {
  constexpr uint32_t kNumber = tile::abi::kCallNumberWord;
  int sender = tiles.begin()->first;
  if (tile != sender)
    return getReceivingRow(tile, sender,
                           kDeparture + getRoute(sender, tile).toMux, kNumber);
  return getSendingRow(kDeparture, kNumber,
                       tiles.size() == 2
                           ? getRoute(sender, tiles.rbegin()->first).direction
                           : 3);
}

/// The first of a group hears the flags of the others.
static TimedRow getFlagRow(int tile, ArrayRef<int> group) {
  if (group.size() < 2)
    return {};
  if (tile == group.front())
    return getReceivingRow(tile, group.drop_front(), kMeeting,
                           kFaultFlagAddress + 4);
  Route route = getRoute(tile, group.front());
  int turn = llvm::find(group, tile) - group.begin() - 1;
  return getSendingRow(kMeeting + turn - route.toMux, kFaultFlagAddress,
                       route.direction);
}

//===----------------------------------------------------------------------===//
// Host programs
//===----------------------------------------------------------------------===//

namespace {
/// Fills one c600.tile. Different tiles may be filled at once.
class HostProgramWriter {
public:
  HostProgramWriter(TileOp tile, const Tiles &tiles, const HostPlan &plan)
      : tile(tile), number(tile.getNumber()), tiles(tiles), plan(plan),
        builder(
            ImplicitLocOpBuilder::atBlockEnd(tile.getLoc(), tile.getBody())) {}

  void run();

private:
  void inRegion(Region &region, llvm::function_ref<void()> fill);
  void inCase(size_t first, size_t last, llvm::function_ref<void()> fill);
  void addPhases(ArrayRef<host::Batch> batches);
  void addTransfer(Direction direction, const HostTransfer &transfer);
  void addFaultFlags();
  void addRuns();
  void reservePadding();

  TileOp tile;
  int number;
  const Tiles &tiles;
  const HostPlan &plan;
  ImplicitLocOpBuilder builder;
  /// What the transfers move of the memory for buffers.
  llvm::AddressRanges moved;
};
} // namespace

void HostProgramWriter::inRegion(Region &region,
                                 llvm::function_ref<void()> fill) {
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&region);
  fill();
}

void HostProgramWriter::inCase(size_t first, size_t last,
                               llvm::function_ref<void()> fill) {
  auto op = HostCaseOp::create(builder, first, last);
  inRegion(op.getRegion(), fill);
  if (op.getBody()->empty())
    op.erase();
}

void HostProgramWriter::addPhases(ArrayRef<host::Batch> batches) {
  struct Run {
    uint32_t count = 1, bytes = 0;
    SmallVector<int> targets;
  };
  SmallVector<Run> runs;
  for (const host::Batch &batch : batches) {
    Run run;
    auto own = std::ranges::lower_bound(batch, number, {}, &host::Piece::tile);
    if (own != batch.end() && own->tile == number)
      run.bytes = own->size;
    if (host::getOwner(number) == number)
      for (const host::Piece &piece : batch)
        if (host::getOwner(piece.tile) == number)
          run.targets.push_back(piece.tile);
    if (!runs.empty() && runs.back().bytes == run.bytes &&
        runs.back().targets == run.targets)
      ++runs.back().count;
    else
      runs.push_back(std::move(run));
  }
  for (const Run &run : runs)
    HostPhasesOp::create(builder, run.count, run.bytes,
                         run.targets.empty()
                             ? nullptr
                             : builder.getDenseI32ArrayAttr(run.targets));
}

void HostProgramWriter::addTransfer(Direction direction,
                                    const HostTransfer &transfer) {
  if (transfer.batches.empty())
    return;
  std::vector<host::Range> ranges;
  for (llvm::AddressRange range : transfer.ranges[number]) {
    ranges.emplace_back(range.start(), range.size());
    if (range.start() >= tile::abi::kFramesBegin)
      moved.insert(range);
  }
  auto op = HostTransferOp::create(builder, direction, std::move(ranges));
  inRegion(op.getRegion(), [&] { addPhases(transfer.batches); });
}

void HostProgramWriter::addFaultFlags() {
  ArrayRef<int> group;
  for (ArrayRef<int> each : plan.faultGroups)
    if (llvm::binary_search(each, number))
      group = each;
  if (!group.empty())
    HostMergeOp::create(builder, kStatusWords, tile.getStatus(),
                        kFaultFlagAddress);
  if (!plan.faultGroups.empty() && plan.faultGroups.front().size() > 1)
    HostExchangeOp::create(builder, getFlagRow(number, group));
  if (group.size() > 1 && number == group.front())
    HostMergeOp::create(builder, group.size(), kFaultFlagAddress,
                        kFaultFlagAddress);
}

void HostProgramWriter::addRuns() {
  auto forEachEntry =
      [&](llvm::function_ref<void(const HostPlan::Call &)> add) {
        if (plan.numEntries == 1)
          return add(plan.calls.front());
        for (size_t entry = 0; entry < plan.numEntries; ++entry)
          inCase(entry, entry, [&] { add(plan.calls[entry]); });
      };
  forEachEntry([&](auto &call) { addTransfer(Direction::Read, call.input); });
  HostRunOp::create(builder);
  addFaultFlags();
  forEachEntry([&](auto &call) { addTransfer(Direction::Write, call.output); });
}

/// Transfers move whole words, and the padding between buffers.
void HostProgramWriter::reservePadding() {
  auto segments = llvm::to_vector(
      llvm::make_filter_range(tile.getOps<SegmentOp>(), [](SegmentOp segment) {
        return segment.getUse() == SegmentUse::Data;
      }));
  for (SegmentOp segment : segments) {
    uint32_t begin = segment.getAddress();
    moved.insert({begin, begin + segment.getSize()});
    segment.erase();
  }
  builder.setInsertionPointToStart(tile.getBody());
  for (llvm::AddressRange range : moved)
    SegmentOp::create(builder, SegmentUse::Data, range.start(), range.size(),
                      Shared<Words>());
}

void HostProgramWriter::run() {
  auto program = HostProgramOp::create(builder, plan.slots.lookup(number));
  inRegion(program.getRegion(), [&] {
    addTransfer(Direction::Read, plan.opening);
    if (plan.isRelayed && tiles.size() > 1)
      HostExchangeOp::create(builder, getNumberRow(number, tiles));
    inCase(0, plan.numEntries - 1, [&] { addRuns(); });
    for (size_t call = plan.numEntries; call < plan.calls.size(); ++call)
      inCase(call, call, [&] {
        addTransfer(Direction::Read, plan.calls[call].input);
        addTransfer(Direction::Write, plan.calls[call].output);
      });
  });
  reservePadding();
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

static FailureOr<Tiles> findTiles(ModuleOp module) {
  Tiles tiles;
  for (TileOp tile : module.getOps<TileOp>()) {
    if (tile.getOps<ProgramOp>().empty() ||
        !tile.getOps<HostProgramOp>().empty())
      return tile.emitOpError(
          "needs a c600.program, and no c600.host_program yet");
    if (!tiles.try_emplace(tile.getNumber(), tile).second)
      return tile.emitOpError("is the second with its number");
  }
  return tiles;
}

/// Creates a tile that passes the barriers of `model`, and does nothing else.
static FailureOr<TileOp> createOwner(int number, TileOp model) {
  ProgramOp program = *model.getOps<ProgramOp>().begin();
  std::vector<Command> commands;
  SmallVector<Attribute> phases;
  for (Command command : *program.getCommands()) {
    if (command.kind == Command::Kind::Call)
      continue;
    if (command.condition != 0)
      return model.emitOpError()
             << "reaches the host through tile " << number
             << ", which is not in use and so cannot follow a repeat's "
                "condition";
    if (command.kind == Command::Kind::Exchange) {
      phases.push_back(program.getSymbol(command));
      command.symbol = phases.size() - 1;
    }
    command.pointers.clear();
    command.stride = 0;
    commands.push_back(std::move(command));
  }
  ImplicitLocOpBuilder builder(model.getLoc(), model);
  auto owner = TileOp::create(builder, number, kEntryPoint);
  builder.setInsertionPointToEnd(owner.getBody());
  ProgramOp::create(builder, builder.getArrayAttr(phases), std::move(commands));
  return owner;
}

static LogicalResult addOwners(Tiles &tiles) {
  for (auto [number, tile] : tiles) {
    if (tiles.contains(host::getOwner(number)))
      continue;
    FailureOr<TileOp> owner = createOwner(host::getOwner(number), tile);
    if (failed(owner))
      return failure();
    tiles.try_emplace(owner->getNumber(), *owner);
  }
  return success();
}

static FailureOr<HostProblem> getProblem(ModuleOp module, const Tiles &tiles) {
  using enum FilePart::Kind;
  // In the order of Role.
  constexpr std::array kKinds = {Input, Weight, Output, State};
  std::array<uint32_t, kKinds.size()> counts = {};
  HostProblem problem{.entries = mid::getEntryPoints(module)};
  for (BindingOp op : module.getOps<BindingOp>()) {
    for (const Slice &slice : *op.getSlices())
      if (!tiles.contains(slice.physicalTile) || slice.address % 4 != 0 ||
          slice.address < tile::abi::kFramesBegin || slice.size > kSramEnd ||
          slice.address + slice.size > kLoadableEnd)
        return op.emitOpError("has a slice that starts at no word of a tile's "
                              "memory for buffers, or ends beyond it");
    size_t role = llvm::to_underlying(op.getRole());
    problem.bindings.push_back(
        {kKinds[role], counts[role]++, op.getPosition(), *op.getSlices()});
  }
  for (auto [number, tile] : tiles)
    problem.tiles.emplace_back(number, tile.getStatus());
  return problem;
}

static LogicalResult planHost(ModuleOp module) {
  if (llvm::all_of(module.getOps<TileOp>(), [](TileOp tile) {
        return tile.getOps<ProgramOp>().empty();
      }))
    return success();
  FailureOr<Tiles> tiles = findTiles(module);
  if (failed(tiles) || failed(addOwners(*tiles)))
    return failure();
  FailureOr<HostProblem> problem = getProblem(module, *tiles);
  if (failed(problem))
    return failure();
  HostPlan plan(*problem);

  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  HostPagesOp::create(builder, plan.exchange);
  for (HostCall &call : plan.exchange.calls)
    HostCallOp::create(builder, std::move(call));
  // A status part lists the tiles in the order of the package.
  auto ordered = llvm::to_vector(llvm::make_second_range(*tiles));
  for (TileOp tile : ordered)
    tile->moveBefore(module.getBody(), module.getBody()->end());
  parallelForEach(module.getContext(), ordered, [&](TileOp tile) {
    HostProgramWriter(tile, *tiles, plan).run();
  });
  return success();
}

namespace {
struct PlanHostPass : c600::impl::PlanHostPassBase<PlanHostPass> {
  void runOnOperation() override {
    if (failed(planHost(getOperation())))
      signalPassFailure();
  }
};
} // namespace
