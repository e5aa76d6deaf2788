//===- Decoder.cpp - From words to what a context issues ------------------===//

#include "Decoder.h"

#include "llvm/ADT/STLExtras.h"

using namespace tile;
using namespace tile::processor;
using ipu::OperandKind;

/// A decoder that has met more distinct words than this starts afresh.
constexpr size_t kMostIssues = 1 << 17;

Decoder &Decoder::get(const Tile &tile, bool supervisor) {
  constexpr int kNumModes = static_cast<int>(Mode::TimingOnly) + 1;
  thread_local Decoder decoders[kNumModes][2][2];
  Decoder &decoder =
      decoders[static_cast<int>(tile.mode)][tile.onCard][supervisor];
  decoder.mode = tile.mode;
  decoder.onCard = tile.onCard;
  decoder.supervisor = supervisor;
  if (decoder.issues.size() > kMostIssues ||
      decoder.ampFlags != *tile.ampFlags) {
    decoder.ampFlags = *tile.ampFlags;
    decoder.issues.clear();
    decoder.storage.Reset();
  }
  return decoder;
}

//===----------------------------------------------------------------------===//
// Rules of issue
//===----------------------------------------------------------------------===//

namespace {
/// One bit for each register, in the order of their places.
struct RegisterUse {
  uint32_t reads = 0, writes = 0, writesTwice = 0;
};
} // namespace

static int getPlace(OperandKind kind, int number) {
  return ipu::isARegister(kind) ? kFirstA + number : number;
}

static RegisterUse getRegisterUse(const ipu::Instruction &instruction) {
  RegisterUse use;
  for (auto [operand, value] :
       llvm::zip(instruction.form->getOperands(), instruction.values)) {
    if (!ipu::isRegister(operand.kind))
      continue;
    uint32_t group = ((1U << ipu::getNumRegisters(operand.kind)) - 1)
                     << getPlace(operand.kind, value);
    if (operand.read)
      use.reads |= group;
    if (operand.written) {
      use.writesTwice |= use.writes & group;
      use.writes |= group;
    }
  }
  return use;
}

ipu::Instruction Decoder::decodeWord(uint32_t word) const {
  std::optional<ipu::Instruction> instruction = ipu::decode(word);
  if (instruction && (onCard || instruction->getOpcode() != ipu::Opcode::Sans))
    return *instruction;
  if (!instruction)
    for (const ipu::Form &form : ipu::getForms())
      if ((word & form.mask) == form.bits)
        fail("unknown", "{0:x8}: {1} with a misaligned register group", word,
             form.mnemonic);
  fail("unknown", "{0:x8} is no instruction", word);
}

static void checkBundle(const ipu::Instruction &main,
                        const ipu::Instruction &aux) {
  if (main.form->lane != ipu::Lane::Main || aux.form->lane != ipu::Lane::Aux ||
      !main.form->coissue || !aux.form->coissue)
    fail("bundle", "{0} and {1} cannot issue together in this order",
         main.form->mnemonic, aux.form->mnemonic);
  if (getRegisterUse(main).writes & getRegisterUse(aux).writes)
    fail("bundle", "both instructions write one register");
}

void Decoder::checkPermitted(const ipu::Instruction &instruction) const {
  const ipu::Form &form = *instruction.form;
  if (form.context ==
      (supervisor ? ipu::Context::Worker : ipu::Context::Supervisor))
    fail("context", "{0} is not a {1} instruction in this form", form.mnemonic,
         supervisor ? "supervisor" : "worker");
  if (form.status == ipu::Status::Forbidden)
    fail("forbidden", "the meaning of {0} is not established", form.mnemonic);
  if (getRegisterUse(instruction).writesTwice & ~(1U << ipu::kZeroRegister))
    fail("operand", "{0} writes one register twice",
         ipu::disassemble(instruction));
}

//===----------------------------------------------------------------------===//
// Operations
//===----------------------------------------------------------------------===//

static int getSourcePlace(OperandKind kind, int number) {
  return ipu::isRegister(kind) ? getPlace(kind, number) : ipu::kZeroRegister;
}

static int getResultPlace(OperandKind kind, int number) {
  int numWritable =
      ipu::isARegister(kind) ? ipu::kNumWritableA : ipu::kNumWritableM;
  return number < numWritable ? getPlace(kind, number) : kDiscarded;
}

static void bindLanes(Operation &operation, OperandKind source,
                      OperandKind result) {
  if (source == OperandKind::ABL || source == OperandKind::ABU) {
    operation.shift = source == OperandKind::ABU ? 16 : 0;
    operation.mask = 0xFFFF;
    operation.copies = result == OperandKind::A ? 0x10001 : 0x1000100010001;
  } else if (ipu::getNumRegisters(source) == 1) {
    operation.mask = 0xFFFFFFFF;
    operation.copies = source == OperandKind::AB ? 0x100000001 : 1;
  }
}

static Operation bindOperands(const ipu::Instruction &instruction) {
  Operation operation;
  ArrayRef<ipu::Operand> operands = instruction.form->getOperands();
  int numSources = 0, numResults = 0;
  for (auto [operand, value] : llvm::zip(operands, instruction.values)) {
    if (operand.written)
      operation.results[numResults++] = getResultPlace(operand.kind, value);
    if (!operand.read)
      continue;
    if (numSources == 0)
      bindLanes(operation, operand.kind, operands.front().kind);
    if (!ipu::isRegister(operand.kind))
      operation.immediates[numSources] = value;
    operation.sources[numSources++] = getSourcePlace(operand.kind, value);
  }
  return operation;
}

static Handler getPlainHandler(ipu::Opcode opcode) {
  for (auto getHandler : {getIntegerHandler, getControlHandler, getFloatHandler,
                          getAccumulatorHandler})
    if (Handler handler = getHandler(opcode))
      return handler;
  llvm_unreachable("a permitted instruction has no meaning");
}

Operation Decoder::bind(const ipu::Instruction &instruction) const {
  const ipu::Form &form = *instruction.form;
  Operation operation = bindOperands(instruction);
  if (ipu::getAmpType(form.opcode))
    operation.phase = ampFlags.findPhase(instruction).value_or(-1);
  bool skipsData = mode == Mode::TimingOnly;
  bool isNop =
      form.opcode == ipu::Opcode::Setzi && operation.results[0] == kDiscarded;
  if (isNop || (skipsData && form.lane == ipu::Lane::Aux))
    return operation;

  bool namesARegister = ipu::isARegister(form.operands[0].kind);
  MemoryHandler memory =
      getMemoryHandler(form.opcode, !(skipsData && namesARegister));
  if (namesARegister)
    operation.addressing = memory.addressing;

  operation.run = memory.run ? memory.run : getPlainHandler(form.opcode);
  operation.runTeam = mode == Mode::Plain ? runEach : memory.runTeam;
  if (mode == Mode::Fast && operation.phase >= 0)
    for (auto getHandler :
         {getVectorFloatHandler, getVectorAmpHandler, getVectorPaceHandler})
      if (TeamHandler faster = getHandler(form.opcode))
        operation.runTeam = faster;
  return operation;
}

/// Has the main lane read its a registers from the latch.
static void latch(Issue &issue) {
  issue.latches = true;
  for (uint8_t &place : issue.main.sources)
    if (place >= kFirstA && place < kFirstA + ipu::kNumWritableA)
      place += kFirstLatched - kFirstA;
}

void Issue::catchUp(Team team) const {
  Tile &tile = *team.front()->tile;
  Context *culprit = tile.current;
  if (main.runTeam)
    main.runTeam(Team(team.begin(), llvm::find(team, culprit) + 1), main);
  tile.current = culprit;
}

const Issue &Decoder::decode(uint64_t words) {
  SmallVector<ipu::Instruction, 2> group = {decodeWord(words)};
  if (words & ipu::kBundleBit) {
    uint32_t second = words >> 32;
    group.push_back(decodeWord(second));
    if (supervisor)
      fail("bundle", "the supervisor cannot issue a bundle");
    if (!(second & ipu::kBundleBit))
      fail("bundle", "bit 31 is set in only the first word");
    checkBundle(group[0], group[1]);
  }

  Issue issue;

  issue.opcode = group.front().getOpcode();
  RegisterUse use = getRegisterUse(group.front());
  issue.reads = use.reads;
  issue.writes = use.writes;
  issue.bytes = sizeof(uint32_t) * group.size();
  issue.repeatable = group.size() == 2;
  for (const ipu::Instruction &instruction : group) {
    checkPermitted(instruction);
    const ipu::Form &form = *instruction.form;
    (form.lane == ipu::Lane::Main ? issue.main : issue.aux) = bind(instruction);
    issue.cycles = std::max<int>(issue.cycles, form.slots * ipu::kRoundCycles);
    issue.repeatable &= form.klass == ipu::Class::Plain;
    issue.inferred += form.status == ipu::Status::Inferred;
    issue.amp += ipu::getAmpType(form.opcode).has_value();
  }
  if (group.size() == 2 && issue.aux.run &&
      use.reads & getRegisterUse(group[1]).writes)
    latch(issue);
  return *(issues[words] = new (storage) Issue(issue));
}
