//===- corrupt-packages.cpp - Counts the faults that the judges catch -----===//
//
// Damages valid packages in memory, past their checksum, one place at a time.
// Each is then refused by the simulator, or shows in the results, or survives.
//
//===----------------------------------------------------------------------===//

#include "tile/HostData/Comparison.h"
#include "tile/Runtime/InputSources.h"
#include "tile/Support/CommandLine.h"
#include "tile/Support/Error.h"
#include "tile/Target/ISA/InstructionSet.h"
#include "tile/Target/Machine/Instruction.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/Parallel.h"

#include <map>
#include <random>
#include <set>

using namespace tile;
using llvm::support::endian::read32le;
using llvm::support::endian::write32le;
namespace cl = llvm::cl;

static cl::OptionCategory category("corrupt-packages options");
static cl::list<std::string> paths(cl::Positional, cl::OneOrMore,
                                   cl::desc("<packages>"), cl::cat(category));
static cl::opt<unsigned>
    count("count", cl::init(10), cl::cat(category),
          cl::desc("Corruptions of each kind in each package (10)"));
static cl::opt<bool> list("list", cl::cat(category),
                          cl::desc("Print each corruption that survives"));

//===----------------------------------------------------------------------===//
// Corruptions
//===----------------------------------------------------------------------===//

namespace {
/// Each method damages the package and says how, unless it finds no place.
class Corrupter {
public:
  using Change = std::optional<std::string>;

  Corrupter(Package &package, std::mt19937 &random);

  Change flipSupervisorBit() { return flipBit(program); }
  Change flipRoutineBit() { return flipBit(routines); }
  Change flipTableBit() { return flipBit(tables); }
  Change flipRowBit() { return flipBit(rowWords); }
  Change flipConstantBit();
  Change moveOperand();
  Change moveSource();
  Change moveDestination();
  Change moveSlice();
  Change shiftStart();

  /// Puts the damaged words in the package.
  void finish();

private:
  using Words = std::vector<uint8_t *>;

  void addImage(TileImage &image);
  void addRow(uint8_t *word, const uint8_t *end);
  size_t below(size_t bound) { return random() % bound; }
  /// From 1 to 8 of `unit`, either way.
  int getShift(int unit) {
    return (below(2) ? unit : -unit) * int(1 + below(8));
  }
  std::string locate(const uint8_t *word);
  std::string replace(uint8_t *word, uint32_t value);
  Change flipBit(const Words &words);
  Change edit(const Words &instructions,
              llvm::function_ref<void(Instruction &)> change);

  Package &package;
  std::mt19937 &random;
  /// A copy, to damage, of each segment's data.
  std::map<Segment *, std::vector<uint8_t>> copies;
  /// Words of kernels and run-time routines, and of work tables.
  Words routines, tables;
  /// Words of programs, and those among them that set an address of data.
  Words program, operands;
  /// Words of rows, and the first words of some of their instructions.
  Words rowWords, sends, pointers, waits;
};
} // namespace

static std::optional<Instruction> decodeAt(const uint8_t *word) {
  // Only a sendpicp has a second word.
  std::optional<Instruction> single = decode(read32le(word));
  return single ? single : decode({read32le(word), read32le(word + 4)});
}

Corrupter::Corrupter(Package &package, std::mt19937 &random)
    : package(package), random(random) {
  for (TileImage &image : package.tiles)
    addImage(image);
}

void Corrupter::addImage(TileImage &image) {
  llvm::AddressRanges data = image.getAddresses(SegmentKind::Data);
  std::set<uint32_t> callees;
  for (Segment &segment : image.segments) {
    std::vector<uint8_t> &copy = copies[&segment];
    copy.assign(segment.data.begin(), segment.data.end());
    for (size_t at = 0; at + 4 <= copy.size(); at += 4) {
      if (segment.kind == SegmentKind::Routine)
        routines.push_back(&copy[at]);
      if (segment.kind == SegmentKind::Tables)
        tables.push_back(&copy[at]);
      if (segment.kind != SegmentKind::Program)
        continue;
      uint8_t *word = program.emplace_back(&copy[at]);
      std::optional<ipu::Instruction> known = ipu::decode(read32le(word));
      if (known && known->getOpcode() == ipu::Opcode::Call)
        callees.insert(known->values[1]);
      if (known && known->getOpcode() == ipu::Opcode::Setzi &&
          data.contains(known->values[1]))
        operands.push_back(word);
    }
  }
  for (Segment &segment : image.segments) {
    std::vector<uint8_t> &copy = copies[&segment];
    for (uint32_t callee : callees)
      if (segment.kind == SegmentKind::Rows &&
          callee - segment.address < copy.size())
        addRow(&copy[callee - segment.address], copy.data() + copy.size());
  }
}

void Corrupter::finish() {
  for (auto &[segment, copy] : copies)
    segment->data = std::move(copy);
}

void Corrupter::addRow(uint8_t *word, const uint8_t *end) {
  // A wait delays something only if more than waiting follows it.
  Words lastWaits;
  while (word < end) {
    Instruction instruction = decodeAt(word).value_or(Instruction());
    if (instruction.opcode == Opcode::Return) {
      rowWords.push_back(word);
      return;
    }
    if (instruction.opcode != Opcode::Delay)
      llvm::append_range(waits, std::exchange(lastWaits, {}));
    if (instruction.opcode == Opcode::Delay)
      lastWaits.push_back(word);
    if (instruction.opcode == Opcode::DelayPic ||
        instruction.opcode == Opcode::DelayXpic)
      waits.push_back(word);
    if (instruction.opcode == Opcode::Send)
      sends.push_back(word);
    if (instruction.pic && instruction.pic->target == ReceiveRegister::Pointer)
      pointers.push_back(word);
    for (int left = instruction.getNumWords(); left > 0; --left, word += 4)
      rowWords.push_back(word);
  }
}

/// Names the place as a disassembly does, so that a survivor can be looked up.
std::string Corrupter::locate(const uint8_t *word) {
  for (TileImage &image : package.tiles)
    for (Segment &segment : image.segments) {
      ArrayRef<uint8_t> copy = copies[&segment];
      if (std::less_equal()(copy.begin(), word) &&
          std::less()(word, copy.end()))
        return llvm::formatv("tile {0} at {1:x}", image.physicalTile,
                             segment.address + (word - copy.begin()));
    }
  return "on the host";
}

std::string Corrupter::replace(uint8_t *word, uint32_t value) {
  std::string change = llvm::formatv("{0:x8} to {1:x8} ({2})", read32le(word),
                                     value, locate(word));
  write32le(word, value);
  return change;
}

Corrupter::Change Corrupter::flipBit(const Words &words) {
  if (words.empty())
    return std::nullopt;
  uint8_t *word = words[below(words.size())];
  return replace(word, read32le(word) ^ 1U << below(32));
}

Corrupter::Change Corrupter::flipConstantBit() {
  Words words;
  for (Binding &binding : package.weights)
    for (size_t at = 0; at + 4 <= binding.data.size(); at += 4)
      words.push_back(&binding.data[at]);
  return flipBit(words);
}

Corrupter::Change Corrupter::moveOperand() {
  if (operands.empty())
    return std::nullopt;
  uint8_t *word = operands[below(operands.size())];
  return replace(word, read32le(word) + getShift(8));
}

Corrupter::Change
Corrupter::edit(const Words &instructions,
                llvm::function_ref<void(Instruction &)> change) {
  if (instructions.empty())
    return std::nullopt;
  uint8_t *word = instructions[below(instructions.size())];
  Instruction instruction = decodeAt(word).value_or(Instruction());
  change(instruction);
  if (llvm::errorToBool(verify(instruction)))
    return std::nullopt;
  std::string changes = getMnemonic(instruction.opcode).str();
  for (auto [number, value] : llvm::enumerate(encodeRow(instruction)))
    changes += " " + replace(word + 4 * number, value);
  return changes;
}

Corrupter::Change Corrupter::moveSource() {
  return edit(sends, [&](Instruction &send) { send.address += getShift(1); });
}

Corrupter::Change Corrupter::moveDestination() {
  return edit(pointers, [&](Instruction &write) {
    if (write.pic)
      write.pic->value += getShift(1);
  });
}

Corrupter::Change Corrupter::shiftStart() {
  return edit(waits, [&](Instruction &wait) { wait.cycles += getShift(1); });
}

Corrupter::Change Corrupter::moveSlice() {
  std::vector<std::pair<StringRef, HostSlice *>> slices;
  for (HostCall &call : package.hostExchange.calls)
    for (HostSlice &slice :
         llvm::concat<HostSlice>(call.input.slices, call.output.slices))
      slices.emplace_back(call.name, &slice);
  auto [name, slice] = slices[below(slices.size())];
  slice->pageOffset += getShift(4);
  return llvm::formatv("{0} bytes of '{1}'", slice->size, name).str();
}

constexpr std::pair<StringRef, Corrupter::Change (Corrupter::*)()> kKinds[] = {
    {"A bit of a program", &Corrupter::flipSupervisorBit},
    {"A bit of a kernel or routine", &Corrupter::flipRoutineBit},
    {"A bit of a work table", &Corrupter::flipTableBit},
    {"A bit of a row word", &Corrupter::flipRowBit},
    {"A bit of a constant", &Corrupter::flipConstantBit},
    {"An operand's address", &Corrupter::moveOperand},
    {"A message's source", &Corrupter::moveSource},
    {"A message's destination", &Corrupter::moveDestination},
    {"A host slice's place", &Corrupter::moveSlice},
    {"A start time", &Corrupter::shiftStart}};

//===----------------------------------------------------------------------===//
// Judging
//===----------------------------------------------------------------------===//

/// A value may matter for some inputs only, as under a maximum.
constexpr uint64_t kNumInputSets = 4;
/// A damaged loop may run for minutes. This many times longer is a hang.
constexpr int64_t kMostSlowdown = 10;

namespace {
/// The results of a call on each set of inputs.
struct Outcome {
  std::vector<HostTensor> results;
  double tolerance;
  int64_t cycles = 0;
};

enum Verdict : uint8_t { Refused, Wrong, Changed, Survived, kNumVerdicts };
} // namespace

static llvm::Expected<Outcome> run(Package package, CallOptions options = {}) {
  std::unique_ptr<LoadedProgram> program;
  if (auto error = LoadedProgram::load(std::move(package)).moveInto(program))
    return error;
  Outcome outcome{
      {}, program->usesFp8() ? kDefaultFp8Tolerance : kDefaultTolerance};
  for (uint64_t seed = 0; seed < kNumInputSets; ++seed) {
    auto warnings = setInputs(*program, {.seed = seed}, [](auto &, auto &) {});
    if (!warnings)
      return warnings.takeError();
    llvm::Expected<Report> report = program->call(options);
    if (!report)
      return report.takeError();
    outcome.cycles = report->cycles;
    for (size_t number = 0; number < program->getResults().size(); ++number)
      if (llvm::Error error = program->getResult(number).moveInto(
              outcome.results.emplace_back()))
        return error;
  }
  return outcome;
}

static Verdict judge(Package package, const Outcome &valid) {
  std::optional<Outcome> outcome = llvm::expectedToStdOptional(
      run(std::move(package), {.mostCycles = kMostSlowdown * valid.cycles}));
  if (!outcome)
    return Refused;
  Verdict verdict = Survived;
  for (auto [got, wanted] : llvm::zip_equal(outcome->results, valid.results)) {
    if (got.bytes == wanted.bytes)
      continue;
    if (llvm::errorToBool(compareTensors(got, wanted).check(valid.tolerance)))
      return Wrong;
    verdict = Changed;
  }
  return verdict;
}

using Counts = std::array<int, kNumVerdicts>;

static llvm::Error corrupt(StringRef path, std::mt19937 &random,
                           MutableArrayRef<Counts> counts) {
  llvm::Expected<Package> package = readPackageFile(path);
  if (!package)
    return package.takeError();
  llvm::Expected<Outcome> valid = run(*package);
  if (!valid)
    return addContext(valid.takeError(), path);
  for (auto [kind, tally] : llvm::zip_equal(kKinds, counts)) {
    for (unsigned trial = 0; trial < count; ++trial) {
      Package damaged = *package;
      Corrupter corrupter(damaged, random);
      Corrupter::Change change = (corrupter.*kind.second)();
      if (!change)
        continue;
      corrupter.finish();
      Verdict verdict = judge(std::move(damaged), *valid);
      ++tally[verdict];
      if (list && verdict == Survived)
        llvm::outs() << path << ": " << kind.first << ": " << *change << '\n';
    }
  }
  return llvm::Error::success();
}

static llvm::Error corruptAll() {
  // Threads would cost more than these small calls do.
  llvm::parallel::strategy = llvm::hardware_concurrency(1);
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::vector<Counts> counts(std::size(kKinds));
  for (const std::string &path : paths)
    if (llvm::Error error = corrupt(path, random, counts))
      return error;

  llvm::outs() << "| Corruption | Refused | Wrong result | Changed result | "
                  "Survived |\n|---|--:|--:|--:|--:|\n";
  for (auto [kind, tally] : llvm::zip_equal(kKinds, counts))
    llvm::outs() << llvm::formatv("| {0} | {1:$[ | ]@[N]} |\n", kind.first,
                                  llvm::iterator_range(tally));
  return llvm::Error::success();
}

int main(int argc, char **argv) {
  return runTool(
      argc, argv,
      {.overview = "Corrupts valid packages, and counts what catches that.\n",
       .category = category,
       .hasThreads = false},
      corruptAll);
}
