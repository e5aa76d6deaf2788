//===- Repeats.cpp - Short cuts through rpt loops -------------------------===//

#include "Repeats.h"

#include "Addresses.h"
#include "DotLoop.h"
#include "llvm/ADT/STLExtras.h"

using namespace tile;
using namespace tile::processor;

namespace {
struct Body {
  SmallVector<const Issue *, 32> issues;
  /// Of one trip.
  int64_t cycles = 0, inferred = 0, amp = 0;
};
} // namespace

/// Fetches a body that breaks no rule and lies in one element, where the worker
/// cannot store.
static bool fetchBody(const Context &worker, Decoder &decoder, Body &body) {
  const Repeat &repeat = worker.repeat;
  if (!isInCodeElement(repeat.end - 1, repeat.first))
    return false;
  for (uint32_t pc = repeat.first; pc < repeat.end; pc += ipu::kBundleBytes) {
    const Issue *issue = decoder.tryFetch(worker, pc);
    if (!issue || !issue->repeatable)
      return false;
    body.issues.push_back(issue);
    body.cycles += issue->cycles;
    body.inferred += issue->inferred;
    body.amp += issue->amp;
  }
  return true;
}

static void finishTrips(Context &worker, uint32_t trips, const Body &body) {
  worker.tile->counters.inferred += trips * body.inferred;
  worker.tile->counters.amp += trips * body.amp;
  worker.ready += trips * body.cycles;
  worker.repeat.count -= trips;
  if (worker.repeat.count == 0)
    worker.pc = worker.repeat.end;
}

//===----------------------------------------------------------------------===//
// In step
//===----------------------------------------------------------------------===//

/// The active workers in the order of their next slots, if they all issue the
/// first bundle of the same body there.
static bool findTeam(Context &last, SmallVectorImpl<Context *> &team) {
  Tile &tile = *last.tile;
  int number = last.number;
  for (int64_t slot = tile.now + 1; slot <= tile.now + kNumWorkers; ++slot) {
    number = number + 1 == kNumWorkers ? 0 : number + 1;
    Context &worker = tile.workers[number];
    if (!worker.active)
      continue;
    if (worker.pc != last.pc || worker.ready != slot || !worker.repeat.count ||
        worker.repeat.first != last.pc || worker.repeat.end != last.repeat.end)
      return false;
    team.push_back(&worker);
  }
  // The supervisor has the other slots, so it must be stuck at its `sync`.
  return team.size() == kNumWorkers ||
         (tile.isSupervisorWaiting() &&
          isInCodeElement(tile.supervisor.pc, last.pc));
}

void processor::repeatInStep(Context &last, Decoder &decoder,
                             int64_t deadline) {
  Tile &tile = *last.tile;
  SmallVector<Context *, kNumWorkers> team;
  Body body;
  if (!findTeam(last, team) || !fetchBody(last, decoder, body))
    return;
  int64_t trips = countCommonTrips(team);
  if (tile.now + trips * body.cycles >= deadline)
    return;

  int64_t trip =
      body.issues.size() == 1 && runDotLoop(team, *body.issues[0]) ? trips : 0;
  const Issue **issue = nullptr;
  try {
    for (; trip < trips; ++trip)
      for (issue = body.issues.begin(); issue != body.issues.end(); ++issue)
        (*issue)->execute(team);
  } catch (const Violation &) {
    Context &culprit = *tile.current;
    culprit.ready += trip * body.cycles;
    for (const Issue *earlier : ArrayRef(body.issues.begin(), issue)) {
      culprit.ready += earlier->cycles;
      culprit.pc += ipu::kBundleBytes;
    }
    throw;
  }

  for (Context *member : team)
    finishTrips(*member, trips, body);
  tile.now = last.ready - body.issues.back()->cycles;
}

//===----------------------------------------------------------------------===//
// In closed form
//===----------------------------------------------------------------------===//

namespace {

/// Follows the first trip of a body, to learn how far each trip moves each of
/// its variables: the m registers, and the three pointers of each pair.
class Progression {
public:
  explicit Progression(Context &worker) : worker(worker) {}

  /// False unless `issue` only adds fixed amounts to variables.
  bool follow(const Issue &issue);
  /// Whether all the trips keep the rules.
  bool isSafe() const;
  /// Leaves the registers as all the trips would.
  void apply();

private:
  /// The accesses that one instruction makes through one pointer.
  struct Stream {
    uint32_t first;
    /// The variables of which the address is the sum.
    uint8_t base, delta;
    uint8_t size;
    bool isStore;
    /// How many of the streams before it belong to the same instruction.
    uint8_t numSiblings;
  };

  struct Extent {
    int64_t lowest, highest;
  };

  static int getPointerVariable(int pair, int pointer) {
    return ipu::kNumRegisters + pair / 2 * 3 + pointer;
  }

  uint32_t getValue(int reg) const {
    return worker.registers[reg] + moved[reg];
  }
  int32_t getStride(const Stream &stream) const {
    return moved[stream.base] + moved[stream.delta];
  }
  Extent getExtent(const Stream &stream) const;
  bool keepsRules(const Stream &stream) const;
  bool neverShareBank(const Stream &x, const Stream &y) const;

  uint32_t readFixed(const Operation &op, int source);
  void advance(int reg, uint32_t amount);
  void followPlain(const Operation &op);
  bool followPaced(const Operation &op);

  Context &worker;
  std::array<uint32_t, ipu::kNumRegisters * 5 / 2> moved = {};
  SmallVector<Stream, 48> streams;
  /// One bit for each m register, by what the body does with it.
  uint32_t fixed = 0, advanced = 0, addressed = 0, packed = 0;
};

} // namespace

uint32_t Progression::readFixed(const Operation &op, int source) {
  fixed |= 1 << op.sources[source];
  return op.get(worker, source);
}

void Progression::advance(int reg, uint32_t amount) {
  if (reg >= ipu::kNumWritableM)
    return;
  moved[reg] += amount;
  advanced |= 1 << reg;
}

void Progression::followPlain(const Operation &op) {
  bool isStore = op.addressing.sizes[kStorePointer];
  uint8_t size = op.addressing.sizes[isStore ? kStorePointer : 0];
  uint8_t base = op.sources[isStore], delta = op.sources[isStore + 1];
  uint32_t offset = size * readFixed(op, isStore + 2);
  bool steps = op.addressing.kind == Addressing::Kind::Stepped;
  addressed |= 1 << base | 1 << delta;
  streams.push_back({getValue(base) + getValue(delta) + (steps ? 0 : offset),
                     base, delta, size, isStore, 0});
  if (steps)
    advance(delta, offset);
}

bool Progression::followPaced(const Operation &op) {
  bool stores = op.addressing.sizes[kStorePointer];
  int pair = op.sources[stores];
  if (pair >= ipu::kNumWritableM)
    return false;
  packed |= 3 << pair;
  Pointers pointers = unpack(op.read<PackedPointers>(worker, stores));
  uint32_t strides = readFixed(op, stores + 1);
  uint32_t flags = op.immediates[stores + 2];
  uint8_t numSiblings = 0;
  for (auto [pointer, size] : llvm::enumerate(op.addressing.sizes)) {
    if (!size)
      continue;
    uint8_t variable = getPointerVariable(pair, pointer);
    streams.push_back({pointers[pointer] + moved[variable], variable,
                       ipu::kZeroRegister, size, pointer == kStorePointer,
                       numSiblings++});
    moved[variable] += size * processor::getStride(strides, flags);
    flags >>= kSelectorBits;
  }
  return flags == 0;
}

bool Progression::follow(const Issue &issue) {
  const Operation &op = issue.main;

  if (op.addressing.kind == Addressing::Kind::Paced)
    return followPaced(op);
  if (op.addressing.kind != Addressing::Kind::Other)
    followPlain(op);
  else if (issue.opcode == ipu::Opcode::Add && op.results[0] == op.sources[0])
    advance(op.results[0], readFixed(op, 1));
  else
    return !op.run;
  return true;
}

Progression::Extent Progression::getExtent(const Stream &stream) const {
  int64_t first = stream.first;
  int64_t last = first + int64_t{getStride(stream)} * (worker.repeat.count - 1);
  return {std::min(first, last), std::max(first, last) + stream.size - 1};
}

bool Progression::keepsRules(const Stream &stream) const {
  auto [lowest, highest] = getExtent(stream);
  if (lowest <
          (stream.size == kWideLoadBytes ? kInterleavedBegin : kSramBegin) ||
      highest >= kSramEnd ||
      (stream.first | getStride(stream)) & (stream.size - 1))
    return false;
  int64_t code = llvm::alignDown(worker.pc, kExecutableElementBytes);
  if (highest >= code && lowest < code + kExecutableElementBytes)
    return false;
  const llvm::AddressRanges *permitted = worker.tile->permittedStores;
  return !stream.isStore || !permitted ||
         permitted->contains(llvm::AddressRange(lowest, highest + 1));
}

bool Progression::neverShareBank(const Stream &x, const Stream &y) const {
  Extent first = getExtent(x), second = getExtent(y);
  if (std::min(first.lowest, second.lowest) >= kInterleavedBegin &&
      (x.first ^ y.first) & kBankBit &&
      (getStride(x) - getStride(y)) % (2 * kBankBit) == 0)
    return true;
  return getElement(first.highest) < getElement(second.lowest) ||
         getElement(second.highest) < getElement(first.lowest);
}

bool Progression::isSafe() const {
  if (fixed & advanced || packed & (fixed | advanced | addressed))
    return false;
  for (auto [index, stream] : llvm::enumerate(streams)) {
    if (!keepsRules(stream))
      return false;
    for (int back = 1; back <= stream.numSiblings; ++back)
      if (!neverShareBank(streams[index - back], stream))
        return false;
  }
  return true;
}

void Progression::apply() {
  uint32_t trips = worker.repeat.count;
  for (int reg = 0; reg < ipu::kNumWritableM; ++reg)
    worker.registers[reg] += trips * moved[reg];
  for (int pair = 0; pair < ipu::kNumWritableM; pair += 2) {
    if (!(packed >> pair & 1))
      continue;
    Pointers pointers =
        unpack(readBytes<PackedPointers>(&worker.registers[pair]));
    for (auto [index, pointer] : llvm::enumerate(pointers))
      pointer += trips * moved[getPointerVariable(pair, index)];
    writeBytes(&worker.registers[pair], pack(pointers));
  }
}

void processor::repeatInClosedForm(Team team, Decoder &decoder,
                                   int64_t deadline) {
  Body body;
  if (team.back()->tile->observer || !fetchBody(*team.back(), decoder, body))
    return;
  for (Context *worker : team) {
    uint32_t trips = worker->repeat.count;
    if (trips == 0 || worker->ready + trips * body.cycles > deadline)
      continue;
    Progression progression(*worker);
    auto follow = [&](const Issue *issue) {
      return progression.follow(*issue);
    };
    if (!llvm::all_of(body.issues, follow) || !progression.isSafe())
      continue;
    progression.apply();
    finishTrips(*worker, trips, body);
  }
}
