//===- RunningRows.cpp - A package's exchange rows as they run ------------===//

#include "tile/Package/RunningRows.h"

#include "tile/Support/Error.h"
#include "tile/Target/Instruction.h"
#include "tile/Target/Supervisor.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Parallel.h"

#include <array>

using namespace tile;
using llvm::Error;

/// A program that runs longer is taken never to end.
constexpr int64_t kMaxInstructions = 1 << 26;

namespace {
/// Follows the program of one tile.
class Tracer {
public:
  explicit Tracer(const TileImage &image);

  Error run();

  /// The rows by the address that calls them. An idle tile's has no words.
  llvm::MapVector<uint32_t, ExchangeRow> rows;

private:
  /// The word at `address`, which is a dummy if it is outside the memory.
  uint32_t &at(uint32_t address);
  void execute(const supervisor::Instruction &instruction);
  void call(uint32_t target);
  void enterRow(uint32_t address);
  void addIteration(ExchangeRow &row, size_t iteration);

  /// The words of executable memory.
  std::vector<uint32_t> memory;
  std::array<uint32_t, supervisor::kNumRegisters> registers = {};
  llvm::DenseMap<uint32_t, size_t> iterations;
  int tile;
  uint32_t next;
  uint32_t incomingBase = 0;
  std::optional<uint32_t> m6;
  /// The zone of a `sync` whose row has not been called yet.
  std::optional<int> zone;
  bool exited = false;
  bool faulted = false;
  uint32_t dummy = 0;
};
} // namespace

Tracer::Tracer(const TileImage &image)
    : memory((kInterleavedBegin - kSramBegin) / 4),
      tile(toLogical(image.physicalTile)), next(image.entryPoint) {
  registers[supervisor::kStackRegister] = supervisor::kStackEnd;
  for (const Segment &segment : image.segments)
    for (size_t byte = 0; byte + 4 <= segment.data.size(); byte += 4)
      at(segment.address + byte) =
          llvm::support::endian::read32le(&segment.data[byte]);
}

uint32_t &Tracer::at(uint32_t address) {
  if (address % 4 == 0 && address >= kSramBegin && address < kInterleavedBegin)
    return memory[(address - kSramBegin) / 4];
  faulted = true;
  return dummy;
}

/// Adds a patch for each word that is no longer what it was in iteration 0.
void Tracer::addIteration(ExchangeRow &row, size_t iteration) {
  ArrayRef<uint32_t> words(&at(row.address), row.words.size());
  for (RowPatch &patch : row.patches)
    patch.values.push_back(words[patch.wordOffset]);
  if (words == ArrayRef(row.words))
    return;
  for (uint32_t offset = 0; offset < words.size(); ++offset) {
    if (words[offset] == row.words[offset] ||
        llvm::is_contained(
            llvm::map_range(row.patches, std::mem_fn(&RowPatch::wordOffset)),
            offset))
      continue;
    row.patches.push_back({offset, std::vector(iteration, row.words[offset])});
    row.patches.back().values.push_back(words[offset]);
  }
}

void Tracer::enterRow(uint32_t address) {
  ExchangeRow &row = rows[next];
  if (std::exchange(zone, std::nullopt) != supervisor::kExchangeZone)
    return;
  if (m6)
    row.m6.push_back(*m6);
  if (size_t iteration = iterations[next]++)
    return addIteration(row, iteration);
  row.tile = tile;
  row.address = address;
  row.incomingBase = incomingBase;
  std::optional<Instruction> instruction;
  do {
    std::array words = {at(address), at(address + 4)};
    instruction = decode(words);
    if (!instruction) {
      faulted = true;
      return;
    }
    int size = instruction->getNumWords();
    row.words.insert(row.words.end(), words.begin(), words.begin() + size);
    address += 4 * size;
  } while (instruction->opcode != Opcode::Return && !faulted);
}

void Tracer::call(uint32_t target) {
  exited = target == supervisor::kExitRoutine;
  if (zone)
    return enterRow(target);
  if (target != supervisor::kPatchRoutine)
    return;
  uint32_t sites = registers[2], values = registers[3], count = registers[4];
  for (uint32_t word = 0; word < count && !faulted; ++word)
    at(at(sites + 4 * word)) = at(values + 4 * word);
}

void Tracer::execute(const supervisor::Instruction &instruction) {
  using enum supervisor::Opcode;
  uint32_t &reg = registers[instruction.reg];
  uint32_t source = registers[instruction.source], value = instruction.value;
  uint32_t address = source + registers[instruction.delta] + 4 * value;
  switch (instruction.opcode) {
  case Setzi:
    reg = value;
    break;
  case Add:
    reg = source + value;
    break;
  case Shl:
    reg = value < 32 ? source << value : 0;
    break;
  case Ld32:
    reg = at(address);
    break;
  case St32:
    at(address) = reg;
    break;
  case Call:
    reg = next;
    call(value);
    break;
  case Br:
    next = reg;
    break;
  case Brz:
    next = reg == 0 ? value : next;
    break;
  case Put:
    if (value == supervisor::kIncomingBase)
      incomingBase = reg;
    else if (value == supervisor::kOutgoingBase)
      m6 = reg == 0 ? std::nullopt : std::optional(reg);
    break;
  case Sync:
    zone = value;
    break;
  case Sans:
    break;
  }
  registers[supervisor::kZeroRegister] = 0;
}

Error Tracer::run() {
  for (int64_t count = 0; !exited; ++count) {
    if (count == kMaxInstructions)
      return makeError("tile {0}: the program does not end", tile);
    uint32_t address = std::exchange(next, next + 4);
    auto instruction = supervisor::decode(at(address));
    if (instruction)
      execute(*instruction);
    if (!instruction || faulted)
      return makeError("tile {0}: cannot follow the program at {1:X}", tile,
                       address);
  }
  return Error::success();
}

llvm::Expected<std::vector<PhaseRows>>
tile::getRunningRows(const Package &package) {
  std::vector<std::vector<ExchangeRow>> tiles(kNumTiles);
  std::vector<std::string> errors(kNumTiles);
  std::atomic<int> firstFailure = kNumTiles;
  llvm::parallelFor(0, package.tiles.size(), [&](int index) {
    // The first failure is reported, whichever thread meets one first.
    if (index > firstFailure)
      return;
    const TileImage &image = package.tiles[index];
    Tracer tracer(image);
    if (Error error = tracer.run()) {
      errors[index] = toString(std::move(error));
      firstFailure = index;
    }
    for (auto &[site, row] : tracer.rows)
      tiles[toLogical(image.physicalTile)].push_back(std::move(row));
  });
  for (const std::string &error : errors)
    if (!error.empty())
      return llvm::createStringError(error);

  std::vector<PhaseRows> phases;
  for (std::vector<ExchangeRow> &rows : tiles) {
    phases.resize(std::max(phases.size(), rows.size()));
    for (auto [phase, row] : llvm::zip(phases, rows))
      if (!row.words.empty())
        phase.push_back(std::move(row));
  }
  return phases;
}
