//===- LiftProgram.cpp - From old supervisor words to commands ------------===//
//
// The entry point jumps to a program that is made of these sequences, between
// which `setzi`, `add` and `shl` give registers their values:
//
//   kernel   call m10, ENTRY                  with its arguments from m2 on
//   patch    call m10, kPatchRoutine          m2: sites, m3: words, m4: count
//   active   put INCOMING_BASE, m15; put OUTGOING_BASE, m15 or m6;
//            call m7, kWorkerBarrier; put INCOMING_DCOUNT, m12; sync 3;
//            call m10, ROW
//   idle     sans; sync 1; call m10, ROW
//   repeat   add m11, m11, -8; [setzi m13, RECORD; st32 m13;] setzi m0, COUNT;
//            loop: st32 m0; ...; [add m13, m13, STRIDE; st32 m13;] ld32 m0;
//            add m0, m0, -1; brz m0, out; brz m15, loop; out: add m11, m11, 8
//   end      call m10, kExitRoutine
//
//===----------------------------------------------------------------------===//

#include "LiftProgram.h"

#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Support/Error.h"
#include "tile/Target/ISA/InstructionSet.h"

#include "llvm/Support/Endian.h"

#include <map>

using namespace tile;
using namespace tile::upgrade;
using c600::Command;
using c600::Pointer;
using ipu::m;
using Op = ipu::Opcode;

constexpr uint32_t kWorkerBarrier = 0x4C000, kPatchRoutine = 0x4C004,
                   kExitRoutine = 0x4C008;
constexpr int kCounter = 0, kFirstArgument = 2, kMovingBase = 6,
              kBarrierLink = 7, kLink = 10, kStack = 11, kOne = 12,
              kRecord = 13, kZero = 15;
/// A repeat's frame holds the iterations that remain, then the record.
constexpr int kFrameBytes = 8, kCountWord = 0, kRecordWord = 1;

namespace {
/// A method that returns false has met what the compiler never wrote.
class Lifter {
public:
  explicit Lifter(const TileImage &image)
      : image(image), next(image.entryPoint) {
    for (const Segment &segment : image.segments)
      if (!segment.data.empty())
        segments[segment.address] = &segment;
    registers[kZero] = Pointer{};
  }

  llvm::Expected<LiftedProgram> run();

private:
  std::optional<uint32_t> readWord(SegmentKind kind, uint32_t address) const;
  std::optional<ipu::Instruction> peek() const;
  /// Consumes the next instruction if it is this one.
  bool take(Op opcode, ArrayRef<ipu::Argument> arguments);
  /// The same, for a register and any immediate.
  bool take(Op opcode, int reg, uint32_t &immediate);
  bool takeFrameAccess(Op opcode, int reg, int word) {
    return take(opcode, {m(reg), m(kStack), m(kZero), word});
  }
  void forgetArguments() {
    std::fill_n(registers.begin(), kLink, std::nullopt);
  }

  bool liftSequence();
  bool liftArithmetic();
  bool liftCall(uint32_t entry);
  bool liftPatch();
  bool liftActivePhase();
  bool liftRowCall(Command &exchange);
  Command &addExchange();
  bool beginRepeat();
  bool endRepeat();

  const TileImage &image;
  std::map<uint32_t, const Segment *> segments;
  uint32_t next;
  std::array<std::optional<Pointer>, ipu::kNumRegisters> registers;
  LiftedProgram program;
  size_t numCalls = 0;
  /// The sites and words that the next row is patched with.
  std::map<uint32_t, uint32_t> patch;
  /// The sites of each row. They never differ, so no patch outlasts its phase.
  std::map<uint32_t, SmallVector<uint32_t>> sitesOfRow;
  /// The command of the open repeat, and the address that it branches back to.
  std::optional<size_t> repeat;
  uint32_t loop = 0;
};
} // namespace

std::optional<uint32_t> Lifter::readWord(SegmentKind kind,
                                         uint32_t address) const {
  auto after = segments.upper_bound(address);
  if (after == segments.begin() || address % 4 != 0)
    return std::nullopt;
  const Segment &segment = *std::prev(after)->second;
  size_t offset = address - segment.address;
  if (segment.kind != kind || offset + 4 > segment.data.size())
    return std::nullopt;
  return llvm::support::endian::read32le(segment.data.data() + offset);
}

std::optional<ipu::Instruction> Lifter::peek() const {
  std::optional<uint32_t> word = readWord(SegmentKind::Program, next);
  return word && !(*word & ipu::kBundleBit) ? ipu::decode(*word) : std::nullopt;
}

bool Lifter::take(Op opcode, ArrayRef<ipu::Argument> arguments) {
  std::optional<ipu::Instruction> found = peek();
  if (!found || found->getOpcode() != opcode ||
      found->form->numOperands != arguments.size())
    return false;
  for (auto [operand, value, wanted] :
       llvm::zip(found->form->getOperands(), found->values, arguments))
    if (value != wanted.value || (wanted.kind ? operand.kind != wanted.kind
                                              : ipu::isRegister(operand.kind)))
      return false;
  next += 4;
  return true;
}

bool Lifter::take(Op opcode, int reg, uint32_t &immediate) {
  std::optional<ipu::Instruction> found = peek();
  if (!found || !take(opcode, {m(reg), found->values[1]}))
    return false;
  immediate = found->values[1];
  return true;
}

bool Lifter::liftArithmetic() {
  std::optional<ipu::Instruction> found = peek();
  if (!found ||
      !llvm::is_contained({Op::Setzi, Op::Add, Op::Shl}, found->getOpcode()))
    return false;
  int target = found->values[0], source = found->values[1],
      immediate = found->values[2];
  if (target == kStack || target == kZero)
    return false;
  if (uint32_t value; take(Op::Setzi, target, value)) {
    registers[target] = Pointer{value};
    return true;
  }
  if (found->getOpcode() == Op::Setzi || !registers[source])
    return false;
  Pointer value = *registers[source];
  if (take(Op::Add, {m(target), m(source), immediate}))
    value.value += immediate;
  else if (!value.inRecord && immediate < 32 &&
           take(Op::Shl, {m(target), m(source), immediate}))
    value.value <<= immediate;
  else
    return false;
  registers[target] = value;
  return true;
}

bool Lifter::liftCall(uint32_t entry) {
  Command &call = program.commands.emplace_back(Command::Kind::Call, entry);
  if (numCalls < image.callSteps.size())
    call.step = image.callSteps[numCalls++];
  for (int reg = kFirstArgument; reg < kLink && registers[reg]; ++reg)
    call.pointers.push_back(*registers[reg]);
  forgetArguments();
  return true;
}

bool Lifter::liftPatch() {
  auto arguments = ArrayRef(registers).slice(kFirstArgument, 3);
  if (!llvm::all_of(arguments,
                    [](auto &given) { return given && !given->inRecord; }))
    return false;
  for (uint32_t index = 0; index < arguments[2]->value; ++index) {
    auto site = readWord(SegmentKind::Rows, arguments[0]->value + 4 * index);
    auto word = readWord(SegmentKind::Rows, arguments[1]->value + 4 * index);
    if (!site || !word)
      return false;
    patch[*site] = *word;
  }
  forgetArguments();
  return true;
}

Command &Lifter::addExchange() {
  program.rows.emplace_back();
  return program.commands.emplace_back(Command::Kind::Exchange,
                                       program.rows.size() - 1);
}

bool Lifter::liftActivePhase() {
  Command &exchange = addExchange();
  if (registers[kMovingBase] &&
      take(Op::Put, {ipu::csr::kOutgoingBase, m(kMovingBase)}))
    exchange.pointers.push_back(*registers[kMovingBase]);
  else if (!take(Op::Put, {ipu::csr::kOutgoingBase, m(kZero)}))
    return false;
  return take(Op::Call, {m(kBarrierLink), kWorkerBarrier}) &&
         registers[kOne] == Pointer{1} &&
         take(Op::Put, {ipu::csr::kIncomingDcount, m(kOne)}) &&
         take(Op::Sync, {ipu::zone::kAllTiles}) && liftRowCall(exchange);
}

bool Lifter::liftRowCall(Command &exchange) {
  uint32_t address = 0;
  if (!take(Op::Call, kLink, address) ||
      !readWord(SegmentKind::Rows, address) || !segments.contains(address))
    return false;
  auto sites = llvm::to_vector(llvm::make_first_range(patch));
  if (sitesOfRow.try_emplace(address, sites).first->second != sites)
    return false;
  c600::Words &row = program.rows[exchange.symbol];
  row = segments[address]->data.getWords();
  for (auto [site, word] : std::exchange(patch, {})) {
    if (site % 4 != 0 || (site - address) / 4 >= row.size())
      return false;
    row[(site - address) / 4] = word;
  }
  forgetArguments();
  return !llvm::errorToBool(c600::RowOp::check(address, row));
}

bool Lifter::beginRepeat() {
  repeat = program.commands.size();
  Command &command = program.commands.emplace_back(Command::Kind::Repeat);
  forgetArguments();
  registers[kRecord].reset();
  if (uint32_t record; take(Op::Setzi, kRecord, record)) {
    command.pointers.push_back({record});
    registers[kRecord] = Pointer{0, /*inRecord=*/true};
    if (!takeFrameAccess(Op::St32, kRecord, kRecordWord))
      return false;
  }
  if (!take(Op::Setzi, kCounter, command.count) || command.count == 0)
    return false;
  loop = next;
  return takeFrameAccess(Op::St32, kCounter, kCountWord);
}

bool Lifter::endRepeat() {
  Command &command = program.commands[*std::exchange(repeat, std::nullopt)];
  if (!command.pointers.empty()) {
    if (!registers[kRecord] || !registers[kRecord]->inRecord)
      return false;
    command.stride = registers[kRecord]->value;
  }
  program.commands.emplace_back(Command::Kind::EndRepeat);
  for (std::optional<Pointer> &value : registers)
    if (value && value->inRecord)
      value.reset();
  return take(Op::Add, {m(kCounter), m(kCounter), -1}) &&
         take(Op::Brz, {m(kCounter), next + 8}) &&
         take(Op::Brz, {m(kZero), loop}) &&
         take(Op::Add, {m(kStack), m(kStack), kFrameBytes});
}

bool Lifter::liftSequence() {
  if (uint32_t target; take(Op::Call, kLink, target))
    return target == kPatchRoutine ? liftPatch() : liftCall(target);
  if (take(Op::Put, {ipu::csr::kIncomingBase, m(kZero)}))
    return liftActivePhase();
  if (uint32_t loneReturn; take(Op::Sans, {0})) {
    addExchange();
    return take(Op::Sync, {ipu::zone::kWaived}) &&
           take(Op::Call, kLink, loneReturn) &&
           readWord(SegmentKind::Rows, loneReturn) == kReturnWord;
  }
  if (!repeat)
    return take(Op::Add, {m(kStack), m(kStack), -kFrameBytes})
               ? beginRepeat()
               : liftArithmetic();
  if (takeFrameAccess(Op::Ld32, kCounter, kCountWord))
    return endRepeat();
  return takeFrameAccess(Op::St32, kRecord, kRecordWord) || liftArithmetic();
}

llvm::Expected<LiftedProgram> Lifter::run() {
  if (uint32_t begin; take(Op::Brz, kZero, begin))
    next = begin;
  while (repeat || !take(Op::Call, {m(kLink), kExitRoutine}))
    if (uint32_t begin = next; !liftSequence())
      return makeError(
          "at {0:x}, the program does what no compiled program does", begin);
  return std::move(program);
}

llvm::Expected<LiftedProgram> upgrade::liftProgram(const TileImage &image) {
  return Lifter(image).run();
}
