//===- SoundnessTest.cpp - Placements of random programs ------------------===//
//
// The judge here knows no lifetimes. It runs a program, and follows which
// buffers each write destroys.
//
//===----------------------------------------------------------------------===//

#include "tile/Placement/Placement.h"
#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Supervisor/MemoryMap.h"

#include "Properties/Generators.h"
#include "TestProgram.h"

#include "llvm/ADT/AddressRanges.h"
#include "llvm/ADT/Sequence.h"

using namespace tile;
using namespace tile::test;
using llvm::AddressRange;

constexpr int kTiles = 2;
constexpr uint32_t kSupportEnd = 0x70000;

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

namespace {
/// A buffer, and for most kinds the step that writes it. Numbers of buffers
/// wrap round those before it, so any list of statements is a program.
struct Statement {
  enum Kind { Temporary, Result, Update, Input, Parameter, Sequence, State };

  Kind kind;
  std::array<uint32_t, kTiles> bytes;
  int members;
  /// The first is what an update writes, and the others are read.
  SmallVector<unsigned> operands;
  /// One for each operand. A phase has none.
  SmallVector<OperandRule, 4> rules;
  bool startsRepeat, endsRepeat;
};

void showValue(const Statement &statement, std::ostream &os) {
  constexpr const char *kKinds[] = {"temporary", "result",   "update", "input",
                                    "parameter", "sequence", "state"};
  os << "\n"
     << (statement.startsRepeat ? "{ " : "") << kKinds[statement.kind] << " "
     << rc::toString(statement.bytes) << " x " << statement.members << " from "
     << rc::toString(statement.operands);
  for (const OperandRule &rule : statement.rules)
    os << " (align " << rule.alignment
       << (rule.interleaved ? " interleaved" : "") << " apart "
       << rule.apartFrom << " over " << rule.overRead << ")";
  os << (statement.endsRepeat ? " }" : "");
}
} // namespace

static Statement pickStatement() {
  using enum Statement::Kind;
  Statement statement{
      pickOne({Temporary, Temporary, Temporary, Temporary, Result, Update,
               Input, Parameter, Sequence, State})};
  int64_t mostWords = pickOne({16, 1000, 10'000, 50'000});
  for (uint32_t &bytes : statement.bytes)
    bytes = 4 * pick(1, mostWords);
  statement.members = statement.kind == Sequence ? pick(2, 3) : 0;
  bool isCall = pick(0, 2) > 0;
  for (int operand : llvm::seq<int>(pick(2, 4))) {
    statement.operands.push_back(pick(0, 11));
    if (isCall)
      statement.rules.push_back(
          {.read = operand > 0,
           .written = operand == 0,
           .alignment = pickOne({4, 8, 16}),
           .interleaved = pickRarely(4),
           .apartFrom = int(pickRarely(3) ? pick(-1, operand - 1) : -1),
           .overRead = pickOne({0, 0, 32, 2048})});
  }
  statement.startsRepeat = pickRarely(5);
  statement.endsRepeat = pickRarely(5);
  return statement;
}

static Program::Buffer getBuffer(const Statement &statement) {
  using enum Statement::Kind;
  Statement::Kind kind = statement.kind;
  Program::Buffer buffer{.liveAtStart = kind >= Input,
                         .liveAtEnd = kind == Result || kind >= Parameter,
                         .isInput = kind == Input || kind == State,
                         .isResult = kind == Result || kind == State,
                         .members = statement.members};
  for (auto [tile, bytes] : llvm::enumerate(statement.bytes))
    buffer.allocations.set(tile, {bytes});
  return buffer;
}

static bool isParameter(const Program::Buffer &buffer) {
  return buffer.isPermanent() && !buffer.isState();
}

/// Each tile sends the start of every other operand to the first, on both.
static void addPhase(TestProgram &program,
                     const SmallVector<unsigned> &operands) {
  TransferTable &table = program.addPhase(operands);
  for (uint16_t source : llvm::seq<uint16_t>(1, operands.size()))
    for (TileNumber tile : llvm::seq(kTiles))
      table.add(1, {tile, source, 0}, {{0, 0, 0}, {1, 0, 0}});
}

static void addStep(TestProgram &program, const Statement &statement,
                    unsigned written, unsigned numReadable) {
  SmallVector<unsigned> operands = {written};
  for (unsigned back : llvm::drop_begin(statement.operands))
    if (unsigned read = numReadable - 1 - back % numReadable;
        !llvm::is_contained(operands, read))
      operands.push_back(read);
  if (statement.rules.empty()) {
    if (operands.size() > 1)
      addPhase(program, operands);
    return;
  }
  CompiledKernel kernel{.operands = statement.rules};
  kernel.operands.truncate(operands.size());
  program.addCall({0, 1}, kernel, operands);
}

static void build(TestProgram &program, ArrayRef<Statement> statements) {
  program.addBuffer({8}, {.liveAtStart = true, .isInput = true});
  std::optional<unsigned> repeatBegin;
  for (const Statement &statement : statements) {
    if (statement.startsRepeat && !repeatBegin)
      repeatBegin = program.steps.size();
    unsigned known = program.buffers.size();
    if (statement.kind != Statement::Update)
      program.buffers.push_back(getBuffer(statement));
    unsigned written = statement.kind == Statement::Update
                           ? statement.operands[0] % known
                           : known;
    if (statement.kind < Statement::Input &&
        !isParameter(program.buffers[written]))
      addStep(program, statement, written, known);
    if (unsigned end = program.steps.size();
        statement.endsRepeat && repeatBegin.value_or(end) < end)
      program.repeats.push_back(
          {*std::exchange(repeatBegin, std::nullopt), end, 2});
  }
}

//===----------------------------------------------------------------------===//
// The judge
//===----------------------------------------------------------------------===//

namespace {
class Judge {
public:
  Judge(const Program &program, int tile)
      : program(program), tile(tile), isDestroyed(program.buffers.size()) {}

  /// Returns the first fault, or "".
  std::string run() &&;

private:
  /// One for each member.
  SmallVector<AddressRange> getRanges(unsigned buffer, int overRead = 0) const;
  void check(bool holds, unsigned buffer, StringRef otherwise) {
    if (!holds && fault.empty())
      fault = ("buffer " + llvm::Twine(buffer) + " " + otherwise).str();
  }
  void read(unsigned buffer) {
    check(!isDestroyed[buffer], buffer, "is overwritten");
  }
  void write(unsigned buffer);
  void checkRules(ArrayRef<unsigned> operands, ArrayRef<OperandRule> rules);
  void runStep(const Program::Step &step);

  const Program &program;
  int tile;
  std::vector<bool> isDestroyed;
  std::string fault;
};
} // namespace

SmallVector<AddressRange> Judge::getRanges(unsigned buffer,
                                           int overRead) const {
  auto [bytes, address, stride] =
      program.buffers[buffer].allocations.lookup(tile);
  SmallVector<AddressRange> ranges;
  for (int member : llvm::seq(std::max(program.buffers[buffer].members, 1)))
    ranges.emplace_back(address + member * stride,
                        address + member * stride + bytes + overRead);
  return ranges;
}

void Judge::write(unsigned buffer) {
  isDestroyed[buffer] = false;
  for (AddressRange range : getRanges(buffer)) {
    bool isBorrowed =
        AddressRange(kHostWindowBegin, kHostWindowEnd).contains(range) ||
        AddressRange(tile::abi::kFramesBegin, kStacksEnd).contains(range);
    check(AddressRange(program.supportEnd, kLoadableEnd).contains(range) ||
              (isBorrowed && program.buffers[buffer].isTemporary()),
          buffer, "lies outside the memory for data");
    check(range.start() % 8 == 0, buffer, "cannot be sent in pairs");
    for (unsigned other : llvm::seq(program.buffers.size()))
      for (AddressRange theirs : getRanges(other))
        if (range.intersects(theirs) && (other != buffer || theirs != range))
          isDestroyed[other] = true;
  }
}

void Judge::checkRules(ArrayRef<unsigned> operands,
                       ArrayRef<OperandRule> rules) {
  for (auto [buffer, rule] : llvm::zip_equal(operands, rules))
    for (AddressRange range : getRanges(buffer, rule.overRead)) {
      check(range.start() % rule.alignment == 0, buffer, "is not aligned");
      check(!rule.interleaved || range.start() >= kInterleavedBegin, buffer,
            "is not interleaved");
      check(range.end() <= (range.start() >= tile::abi::kFramesBegin &&
                                    range.start() < kStacksEnd
                                ? kStacksEnd
                                : kSramEnd),
            buffer, "is read past the end of its memory");
      if (rule.apartFrom < 0)
        continue;
      for (AddressRange theirs :
           getRanges(operands[rule.apartFrom], rules[rule.apartFrom].overRead))
        check(getElement(range.end() - 1) < getElement(theirs.start()) ||
                  getElement(theirs.end() - 1) < getElement(range.start()),
              buffer, "shares an element");
    }
}

void Judge::runStep(const Program::Step &step) {
  write(step.buffers.front());
  for (unsigned buffer : step.buffers)
    read(buffer);
  if (step.calls)
    checkRules(step.buffers, program.kernels[step.kernels.front()].operands);
}

std::string Judge::run() && {
  for (auto [number, buffer] : llvm::enumerate(program.buffers))
    if (buffer.liveAtStart)
      write(number);
  for (auto [number, step] : llvm::enumerate(program.steps)) {
    runStep(step);
    for (const Program::Repeat &repeat : program.repeats)
      if (repeat.end == number + 1)
        for (unsigned again : llvm::seq(repeat.begin, repeat.end))
          runStep(program.steps[again]);
  }
  for (auto [number, buffer] : llvm::enumerate(program.buffers))
    if (buffer.liveAtEnd)
      read(number);
  return std::move(fault);
}

static std::string judge(const Program &program) {
  return Judge(program, 0).run() + Judge(program, 1).run();
}

static std::string verify(const Program &program) {
  std::optional<Misplacement> broken = verifyPlacement(program);
  return broken ? broken->message : "";
}

/// Whether the buffers of `tile` fit the interleaved memory all at once, and
/// with no two in one element if any kernel keeps operands apart.
static bool fitsTrivially(const Program &program, int tile) {
  constexpr int64_t kMostOverRead = 2048, kAlignment = 16;
  bool needsElements = false;
  for (const Program::Step &step : program.steps)
    for (unsigned kernel : step.kernels)
      for (auto [buffer, rule] :
           llvm::zip(step.buffers, program.kernels[kernel].operands)) {
        if (rule.apartFrom < 0)
          continue;
        // The members of sequences alternate, so nothing keeps two apart.
        if (program.buffers[buffer].members &&
            program.buffers[step.buffers[rule.apartFrom]].members)
          return false;
        needsElements = true;
      }
  int64_t total = kMostOverRead;
  for (const Program::Buffer &buffer : program.buffers) {
    int64_t bytes =
        std::max(buffer.members, 1) *
        llvm::alignTo(buffer.allocations.lookup(tile).bytes, kAlignment);
    total += needsElements ? llvm::alignTo(bytes + kMostOverRead,
                                           kInterleavedElementBytes)
                           : bytes;
  }
  return total <= kLoadableEnd - kInterleavedBegin;
}

//===----------------------------------------------------------------------===//
// Properties
//===----------------------------------------------------------------------===//

static bool placeAny(TestProgram &program) {
  build(program, pickList(24, pickStatement));
  return !place(program, kSupportEnd,
                kSupportEnd + pick(0, 2) * kExecutableElementBytes);
}

RC_GTEST_PROP(Placement, KeepsLiveDataAndTheKernelsRules, ()) {
  TestProgram program(kTiles);
  RC_PRE(placeAny(program));
  RC_ASSERT(judge(program) == "");
  RC_ASSERT(verify(program) == "");

  std::vector<float> importance(program.steps.size());
  for (float &weight : importance)
    weight = pick(0, 9);
  improvePlacement(program, importance);
  RC_ASSERT(judge(program) == "");
}

RC_GTEST_PROP(Placement, RefusesOnlyWhatIsHardToFit, ()) {
  // The program grows until it no longer fits.
  std::vector<Statement> statements;
  TestProgram program(kTiles);
  std::optional<Overflow> overflow;
  while (!overflow) {
    statements.push_back(*rc::gen::exec(pickStatement));
    program = TestProgram(kTiles);
    build(program, statements);
    overflow = place(program, kSupportEnd, kSupportEnd);
  }
  RC_ASSERT(!fitsTrivially(program, overflow->tile));
  int64_t live = 0;
  for (auto [number, bytes] : overflow->live) {
    const Program::Buffer &buffer = program.buffers[number];
    Allocation allocation = buffer.allocations.lookup(overflow->tile);
    RC_ASSERT(allocation.address == 0);
    RC_ASSERT(bytes == allocation.bytes * std::max(buffer.members, 1));
    live += bytes;
  }
  RC_ASSERT(overflow->needed == live);
}

RC_GTEST_PROP(Placement, TheVerifierSeesEveryHarmfulMove, ()) {
  TestProgram program(kTiles);
  RC_PRE(placeAny(program));
  auto pickTable = [&]() -> AllocationTable & {
    return program.buffers[pick(0, program.buffers.size() - 1)].allocations;
  };
  AllocationTable &table = pickTable();
  Allocation moved = table.lookup(0), other = pickTable().lookup(0);
  moved.address = other.address + pickOne({0U, other.bytes, -moved.bytes}) +
                  4 * pick(-2, 2);
  RC_PRE(moved.address >= program.supportEnd &&
         moved.address + 2 * moved.stride + moved.bytes <= kLoadableEnd);
  table.set(0, moved);
  RC_PRE(judge(program) != "");
  RC_ASSERT(verify(program) != "");
}
