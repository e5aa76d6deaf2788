//===- RandomCase.cpp - Random machine code -------------------------------===//

#include "RandomCase.h"

#include "tile/Target/ISA/InstructionSet.h"
#include "tile/Target/Machine/Machine.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

#include <random>

using namespace tile;
using namespace tile::processor;
using namespace tile::ipu;
using enum ipu::Opcode;

namespace {

/// What the m registers are for. Results go to the others.
enum Role {
  kPointers = 0,
  kBase = 2,
  kDelta,
  kStrides,
  kLog,
  kSmall,
  kList,
  kNextDelta
};
constexpr int kResultRegisters[] = {9, 10, 11, 14, 15};

constexpr uint32_t kSupervisorCode = 0x4C100;
/// Areas of numbers. Pointers start near their middle.
constexpr uint32_t kAreaBytes = 2048;
constexpr uint32_t kAreas[] = {0x60000, 0x80000, 0x88000};
/// Deltas for the gathers.
constexpr uint32_t kDeltas = 0x68000;
/// Each worker, and then the supervisor, has 2^kLogShift bytes for results.
constexpr uint32_t kLogs = 0xA0000, kLogShift = 13;

struct Code {
  uint32_t address;
  std::vector<uint32_t> words;

  uint32_t getEnd() const { return address + 4 * words.size(); }
  void add(const Instruction &alone) { words.push_back(encode(alone)); }
  void add(Opcode opcode, ArrayRef<Argument> arguments) {
    add(*select(opcode, arguments));
  }
  void addBundle(const Instruction &main, const Instruction &aux) {
    words.push_back(encode(main) | kBundleBit);
    words.push_back(encode(aux) | kBundleBit);
  }
  void set(Argument reg, uint32_t value) {
    add(Setzi, {reg, value & 0xFFFFF});
    add(Or, {reg, reg, value & ~0xFFFFF});
  }
};

class Generator {
public:
  Generator(uint32_t seed, bool isWild) : random(seed), isWild(isWild) {}

  Case generate();

private:
  // The standard distributions differ between libraries.
  int below(int limit) { return random() % limit; }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool oneIn(int odds) { return below(odds) == 0; }
  template <typename Range>
  auto pick(const Range &range) {
    return std::data(range)[below(std::size(range))];
  }
  uint32_t pickOf(std::initializer_list<uint32_t> list) { return pick(list); }

  uint32_t makeHalf();
  uint32_t makeSingle();
  uint32_t makeWord();
  uint32_t makeFpControl();
  uint32_t makePointer(uint32_t area) {
    return area + kAreaBytes / 2 + 16 * between(-8, 8);
  }

  int32_t makeOperand(const Operand &operand);
  void aimAtMemory(Instruction &instruction);
  void tame(Instruction &instruction);
  Instruction make(function_ref<bool(const Form &)> wanted);
  Instruction makeMain(Context context);
  Instruction makeAux();
  Instruction makeTransfer();
  void addBundle(Code &code, const Instruction &main);

  void addControlWrite(Code &code);
  void addRepeat(Code &code);
  void addBranch(Code &code);
  void addStep(Code &code);
  void setUpPointers(Code &code);
  Code makeWorker();
  Code makeSupervisor(uint32_t workerEntry);

  std::mt19937 random;
  bool isWild;
  /// The start of the mnemonics that this case favours, and its data's type.
  StringRef family;
  /// One number in this many is extreme.
  int extremeOdds = 0;
};

} // namespace

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

uint32_t Generator::makeHalf() {
  uint32_t sign = below(2) << 15;
  if (!oneIn(extremeOdds))
    return sign | between(0x2000, 0x4400);
  return sign | pickOf({0, 1, 0x3FF, 0x400, 0x3C00, 0x5B80, 0x5BC0, 0x7BFF,
                        0x7C00, 0x7E01, uint32_t(below(0x8000))});
}

uint32_t Generator::makeSingle() {
  uint32_t sign = uint32_t(below(2)) << 31;
  if (!oneIn(extremeOdds))
    return sign | between(0x3C000000, 0x42000000);
  return sign | pickOf({0, 1, 0x800000, 0x3F000000, 0x3F7FFFFF, 0x40200000,
                        0x477FF000, 0x4F000000, 0x7F7FFFFF, 0x7F800000,
                        0x7FC00001, uint32_t(random() >> 1)});
}

uint32_t Generator::makeWord() {
  if (family.starts_with("f32"))
    return makeSingle();
  uint32_t low = makeHalf();
  return low | makeHalf() << 16;
}

uint32_t Generator::makeFpControl() {
  uint32_t control = oneIn(3) ? csr::kOverflowToNan : 0;
  if (oneIn(20))
    control |= below(csr::kAllEvents + 1);
  return oneIn(20) ? control | csr::kStochasticRounding : control;
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

static bool isAccess(const Form &form) {
  StringRef name = form.mnemonic;
  return name.starts_with("ld") || name.starts_with("st");
}

static bool isAmp(const Form &form) {
  StringRef name = form.mnemonic;
  return name.ends_with("amp") && !name.ends_with("clamp");
}

static uint32_t getWrites(const Instruction &instruction, bool &overlap) {
  uint32_t writes = 0;
  for (auto [operand, value] :
       llvm::zip(instruction.form->getOperands(), instruction.values)) {
    if (!operand.written)
      continue;
    uint32_t group = ((1U << getNumRegisters(operand.kind)) - 1)
                     << (value + isARegister(operand.kind) * kNumRegisters);
    overlap |= (writes & group) != 0;
    writes |= group;
  }
  return writes;
}

int32_t Generator::makeOperand(const Operand &operand) {
  if (operand.kind == OperandKind::M2 && operand.written)
    return 10;
  if (isMRegister(operand.kind) && operand.written)
    return pick(kResultRegisters);
  for (;;) {
    int32_t value = static_cast<int32_t>(random()) >> below(32);
    if (isRegister(operand.kind))
      value = below(isARegister(operand.kind) && !oneIn(8) ? kNumWritableA
                                                           : kNumRegisters);
    else if (operand.kind == OperandKind::Top)
      value &= ~0xFFFFF;
    if (operand.fits(value))
      return value;
  }
}

/// Gives a load or store the pointers, and steps that keep them aligned.
void Generator::aimAtMemory(Instruction &instruction) {
  StringRef name = instruction.form->mnemonic;
  ArrayRef<Operand> operands = instruction.form->getOperands();
  auto setLast = [&](std::initializer_list<int> values) {
    llvm::copy(values, &instruction.values[operands.size() - values.size()]);
  };
  if (name.ends_with("putcs"))
    return setLast({2 * below(kNumWeightRegisters / 2)});
  if (name.starts_with("ldd"))
    return setLast({kList, kBase, kNextDelta});
  if (name.ends_with("pace")) {
    int numFlags = name == "st64pace" ? 4 : name == "ld2xst64pace" ? 64 : 16;
    int flags = oneIn(2) ? 0 : below(numFlags);
    // Only the first stride, which is a multiple of 8, suits narrow items.
    if (name.starts_with("ld64"))
      flags = flags % 4 | 4;
    return setLast({kPointers, kStrides, flags});
  }
  if (name.starts_with("stm"))
    return setLast({kBase, kSmall});

  int bits = 0;
  name.drop_until(llvm::isDigit).consumeInteger(10, bits);
  int last = name.ends_with("step") ? between(-1, 2) * 128 / bits : below(32);
  setLast({kBase, kDelta, isRegister(operands.back().kind) ? kSmall : last});
}

/// Makes the operands that have few permitted values mostly right.
void Generator::tame(Instruction &instruction) {
  StringRef name = instruction.form->mnemonic;
  ArrayRef<Operand> operands = instruction.form->getOperands();
  int32_t &last = instruction.values[operands.size() - 1];
  if (name.starts_with("shl") || name.starts_with("shr"))
    last = isRegister(operands.back().kind) ? kSmall : below(32);
  if (isWild && oneIn(500))
    return;
  if (isAccess(*instruction.form))
    aimAtMemory(instruction);
  else if (isAmp(*instruction.form))
    last = pick(getAmpFlags(name.starts_with("f32")  ? AmpType::F32
                            : name.starts_with("f8") ? AmpType::F8
                                                     : AmpType::F16));
  else if (name.ends_with("gina"))
    last = below(4);
  else if (name.ends_with("stacc"))
    last = below(2);
  else if (name == "f32int")
    last = below(5);
}

/// An instruction that may stand anywhere, of a form that is `wanted`.
Instruction Generator::make(function_ref<bool(const Form &)> wanted) {
  for (;;) {
    const Form &form = getForms()[below(getForms().size())];
    if (form.klass != Class::Plain || form.status == Status::Forbidden ||
        !wanted(form))
      continue;
    // Most numbers are negative or no numbers, and would end the case.
    if ((form.opcode == F32toi32 || form.opcode == F32toui32) && !oneIn(4))
      continue;
    Instruction instruction{&form, {}};
    for (auto [operand, value] :
         llvm::zip(form.getOperands(), instruction.values))
      value = makeOperand(operand);
    tame(instruction);
    bool overlap = false;
    getWrites(instruction, overlap);
    if (!overlap || oneIn(100))
      return instruction;
  }
}

Instruction Generator::makeMain(Context context) {
  return make([&](const Form &form) {
    return form.lane == Lane::Main && form.opcode != Ld64putcs &&
           (form.context == Context::Both || form.context == context);
  });
}

Instruction Generator::makeAux() {
  StringRef prefix = oneIn(4) ? "" : family;
  bool needsAmp = oneIn(5);
  return make([&](const Form &form) {
    StringRef name = form.mnemonic;
    return form.lane == Lane::Aux && name.starts_with(prefix) &&
           (!needsAmp || isAmp(form));
  });
}

/// What the main lane of a kernel's inner loop holds.
Instruction Generator::makeTransfer() {
  if (oneIn(8))
    return *select(Add, {m(kDelta), m(kDelta), 16 * between(-2, 4)});
  if (oneIn(8))
    return getNop(Lane::Main);
  if (oneIn(4))
    return *select(St64step,
                   {{OperandKind::A2, 2 * below(4)}, m(15), m(kLog), 1});
  return make([](const Form &form) {
    return isAccess(form) && isARegister(form.operands[0].kind) &&
           !StringRef(form.mnemonic).starts_with("ldd");
  });
}

void Generator::addBundle(Code &code, const Instruction &main) {
  for (;;) {
    Instruction aux = makeAux();
    bool ignored = false;
    if (!(getWrites(main, ignored) & getWrites(aux, ignored)))
      return code.addBundle(main, aux);
  }
}

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

static void log(Code &code, Argument reg) {
  code.add(St32step, {reg, m(15), m(kLog), 2});
}

static void logARegisters(Code &code) {
  for (int pair = 0; pair < kNumWritableA; pair += 2)
    code.add(St64step, {{OperandKind::A2, pair}, m(15), m(kLog), 1});
}

void Generator::addControlWrite(Code &code) {
  std::pair<int, uint32_t> writes[] = {
      {csr::kFpClr, below(16)},       {csr::kFpClr, 15},
      {csr::kFpCtl, makeFpControl()}, {csr::kTas, makeWord()},
      {csr::kFpNfmt, random()},       {csr::kFpScl, random()}};
  auto [index, value] = pick(writes);
  code.set(a(0), value);
  code.add(Uput, {oneIn(100) ? below(12) : index, a(0)});
  code.add(Uget, {a(0), pickOf({csr::kFpSts, csr::kFpCtl, csr::kTas,
                                csr::kFpNfmt, csr::kFpScl})});
  log(code, a(0));
}

void Generator::addRepeat(Code &code) {
  int size = between(1, 5);
  bool onlyTransfers = !oneIn(3), isLong = onlyTransfers && oneIn(12);
  // The workers' counts may differ.
  code.add(Get, {m(11), csr::kWsr});
  code.add(And, {m(11), m(11), pickOf({0, 0, 1, 7})});
  code.add(Add, {m(11), m(11), below(isLong ? 300 : 6)});
  Instruction repeat = *select(Rpt, {oneIn(4) ? below(4) : m(11), size - 1});
  if (code.getEnd() % kBundleBytes)
    code.add(repeat);
  else
    addBundle(code, repeat);
  for (int i = 0; i < size; ++i)
    addBundle(code, onlyTransfers ? makeTransfer() : makeMain(Context::Worker));
}

/// Branches over a bundle, by the worker's number.
void Generator::addBranch(Code &code) {
  code.add(Get, {m(11), csr::kWsr});
  code.add(Add, {m(11), m(11), -below(6)});
  Opcode branches[] = {Brz, Brnz, Brneg, Brpos, Brnzdec, Call};
  code.add(pick(branches), {m(11), code.getEnd() + 12});
  addBundle(code, makeMain(Context::Worker));
}

void Generator::addStep(Code &code) {
  switch (below(12)) {
  case 0:
    return addControlWrite(code);
  case 1:
    return addBranch(code);
  case 2:
  case 3:
    addRepeat(code);
    return logARegisters(code);
  case 4:
    code.add(makeMain(Context::Worker));
    for (int reg : {9, 10, 11})
      log(code, m(reg));
    return;
  default:
    for (int pair = 0; pair < kNumWritableA; pair += 2)
      if (!oneIn(3))
        code.add(Ld64, {{OperandKind::A2, pair}, m(13), m(15), below(64)});
    if (oneIn(2))
      code.add(makeAux());
    else
      addBundle(code, makeMain(Context::Worker));
    return logARegisters(code);
  }
}

void Generator::setUpPointers(Code &code) {
  // Sometimes near the end of SRAM, so that a loop may run out of it.
  code.set(m(kBase), oneIn(30) ? kSramEnd - 1024 : makePointer(kAreas[1]));
  code.set(m(kDelta), 0);
  code.set(m(kSmall), pickOf({0, 16}));
  code.set(m(kList), kDeltas);
  code.set(m(kNextDelta), 0);
}

Code Generator::makeWorker() {
  Code code{pickOf({0x4D000, 0x4D004, 0x5C000, 0x4FF00}), {}};
  uint32_t second = makePointer(kAreas[1]);
  code.set(m(9), makePointer(kAreas[0]));
  code.set(m(10), second);
  code.set(m(11), oneIn(10) ? second + 8 : makePointer(kAreas[2]));
  code.add(Tapack, {{OperandKind::M2, kPointers}, m(9), m(10), m(11)});
  uint32_t strides = 8 * between(-1, 1) & 0x3FF;
  for (int field : {10, 20})
    strides |= (between(-3, 3) & 0x3FF) << field;
  code.set(m(kStrides), strides);
  setUpPointers(code);
  code.add(Get, {m(kLog), csr::kWsr});
  code.add(Shl, {m(kLog), m(kLog), kLogShift});
  code.set(m(11), kLogs);
  code.add(Add, {m(kLog), m(kLog), m(11)});
  code.set(a(0), oneIn(10) ? 0 : csr::kZeroAccumulators);
  code.add(Uput, {csr::kFpClr, a(0)});
  code.set(a(0), makeWord());
  code.add(Uput, {csr::kTas, a(0)});

  for (int steps = between(1, 30); steps > 0; --steps)
    addStep(code);

  for (int pair = 0; pair < kNumAmpUnits; ++pair) {
    code.add(F32v2gina,
             {{OperandKind::A2, 0}, {OperandKind::A2, 14}, pair / 4});
    code.add(St64step, {{OperandKind::A2, 0}, m(15), m(kLog), 1});
  }
  code.add(Uget, {a(0), csr::kFpSts});
  log(code, a(0));
  code.add(Get, {m(11), csr::kCountLow});
  for (int reg = 0; reg < kNumRegisters; ++reg)
    log(code, m(reg));
  Opcode exits[] = {Exitz, Exitnz, Exitneg, Exitpos};
  code.add(pick(exits), {m(15)});
  return code;
}

Code Generator::makeSupervisor(uint32_t workerEntry) {
  Code code{kSupervisorCode, {}};
  auto put = [&](int index, uint32_t value) {
    code.set(m(0), value);
    code.add(Put, {index, m(0)});
  };
  auto addWork = [&](bool mayLoadWeights) {
    for (int steps = below(8); steps > 0; --steps) {
      code.add(makeMain(mayLoadWeights ? Context::Supervisor : Context::Both));
      if (oneIn(2))
        log(code, m(pick(kResultRegisters)));
    }
  };
  setUpPointers(code);
  code.set(m(kLog), kLogs + (kNumWorkers << kLogShift));
  put(csr::kFpIctl, makeFpControl());
  put(csr::kFpInfmt, oneIn(4) ? below(4) : 3);
  put(csr::kFpIscl, between(-10, 4));

  for (int launches = between(1, 2); launches > 0; --launches) {
    put(csr::kCccsLoad, kAreas[2] + 16 * below(64));
    for (int index = 0; index < kNumWeightRegisters; index += 2)
      code.add(Ld128putcs, {index});
    addWork(/*mayLoadWeights=*/true);
    if (oneIn(4))
      code.add(Ld64putcs, {below(kNumWeightRegisters)});
    if (oneIn(20))
      put(oneIn(2) ? csr::kControl : below(64), 4 * below(2));

    code.set(m(0), workerEntry);
    bool startsAll = !oneIn(4);
    code.set(m(1), pick(kAreas) - (startsAll ? 0 : kSramBegin));
    for (int left = startsAll ? 1 : between(1, 4); left > 0; --left)
      code.add(startsAll ? Runall : Run, {m(0), m(1), 2 * below(32)});
    addWork(/*mayLoadWeights=*/oneIn(20));
    code.add(Sync, {zone::kLocal});
    code.add(Get, {m(11), csr::kCountLow});
    log(code, m(11));
  }
  code.add(Bri, {kSramBegin});
  return code;
}

static Block toBlock(uint32_t address, ArrayRef<uint32_t> words) {
  Block block{address, std::vector<uint8_t>(4 * words.size())};
  for (auto [index, word] : llvm::enumerate(words))
    llvm::support::endian::write32le(&block.bytes[4 * index], word);
  return block;
}

Case Generator::generate() {
  StringRef families[] = {"f16", "f16", "f32", "f8"};
  family = pick(families);
  extremeOdds = pickOf({2, 20, 10'000});

  Code worker = makeWorker();
  Code supervisor = makeSupervisor(worker.address);
  if (isWild && oneIn(4)) {
    std::vector<uint32_t> &words = (oneIn(4) ? supervisor : worker).words;
    uint32_t &word = words[below(words.size())];
    word ^= 1U << below(32);
  }

  Case call;
  call.entry = supervisor.address;
  call.start = below(12);
  call.limit = oneIn(10) ? below(2000) : 40'000;
  call.memory = {toBlock(supervisor.address, supervisor.words),
                 toBlock(worker.address, worker.words)};
  std::vector<uint32_t> words(kAreaBytes / 4);
  for (uint32_t area : kAreas) {
    std::generate(words.begin(), words.end(), [&] { return makeWord(); });
    call.memory.push_back(toBlock(area, words));
  }
  std::generate(words.begin(), words.end(),
                [&] { return random() & 0xF800F8; });
  call.memory.push_back(toBlock(kDeltas, words));
  return call;
}

Case processor::makeRandomCase(uint32_t seed, bool isWild) {
  return Generator(seed, isWild).generate();
}
