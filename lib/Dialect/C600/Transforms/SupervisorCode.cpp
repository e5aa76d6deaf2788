//===- SupervisorCode.cpp - Generates a tile's supervisor program ---------===//
//
// Target/Supervisor.h gives the sequences. Each instruction costs six cycles,
// so what is needed again and again stays in registers that kernels preserve.
//
//===----------------------------------------------------------------------===//

#include "SupervisorCode.h"

#include "tile/Target/Supervisor.h"

using namespace tile::c600;
using namespace tile::supervisor;
using llvm::ArrayRef;

constexpr int kScratchRegister = 0;
constexpr int kOneRegister = 12;
constexpr int kRecordRegister = 13;

/// A repeat's frame holds the iterations that remain, then the record.
constexpr int kFrameBytes = 8;
constexpr int kCountWord = 0;
constexpr int kRecordWord = 1;

/// Addresses are below 2^20. A program that passes this is refused once its
/// length is known, and until then any encodable address will do.
static int32_t wrapAddress(uint32_t address) { return address % (1 << 20); }

uint32_t tile::c600::generateJump(uint32_t address) {
  return encode(brz(kZeroRegister, wrapAddress(address)));
}

namespace {
class Generator {
public:
  explicit Generator(uint32_t address) : begin(address) {}

  void emit(const Instruction &instruction) {
    words.push_back(encode(instruction));
  }
  void emitCall(const Command &command, uint32_t kernel);
  void emitExchange(const Command &command, const Callee &phase);
  void beginRepeat(const Command &command);
  void endRepeat();

  Words words;

private:
  uint32_t getAddress() const { return begin + 4 * words.size(); }
  void emitAdd(int reg, int source, uint32_t value);
  void emitConstant(int reg, uint32_t value);
  void emitPointer(int reg, Pointer pointer);

  uint32_t begin;
  const Command *repeat = nullptr;
  uint32_t loopAddress = 0;
};
} // namespace

void Generator::emitAdd(int reg, int source, uint32_t value) {
  do {
    uint32_t part = std::min<uint32_t>(value, INT16_MAX);
    emit(add(reg, std::exchange(source, reg), part));
    value -= part;
  } while (value != 0);
}

void Generator::emitConstant(int reg, uint32_t value) {
  constexpr int kLowBits = 12;
  for (Instruction one : {setzi(reg, value), add(reg, kZeroRegister, value)})
    if (isEncodable(one))
      return emit(one);
  emit(setzi(reg, value >> kLowBits));
  emit({Opcode::Shl, reg, kLowBits, reg});
  if (uint32_t low = value % (1 << kLowBits))
    emit(add(reg, reg, low));
}

void Generator::emitPointer(int reg, Pointer pointer) {
  if (pointer.inRecord)
    emitAdd(reg, kRecordRegister, pointer.value);
  else
    emit(setzi(reg, wrapAddress(pointer.value)));
}

void Generator::emitCall(const Command &command, uint32_t kernel) {
  int reg = kFirstOperandRegister;
  for (Pointer pointer : command.pointers)
    emitPointer(reg++, pointer);
  for (uint32_t scalar : command.scalars)
    emitConstant(reg++, scalar);
  emit(call(kLinkRegister, kernel));
}

void Generator::emitExchange(const Command &command, const Callee &phase) {
  const RowEntry &row = phase.entry;
  if (row.patchedWords != 0)
    emitCall({.pointers = {{row.sites}, {row.values}},
              .scalars = {row.patchedWords}},
             kPatchRoutine);
  if (phase.active) {
    for (Pointer m6 : command.pointers)
      emitPointer(kMovingBaseRegister, m6);
    emit(put(kIncomingBase, kZeroRegister));
    emit(put(kOutgoingBase,
             command.pointers.empty() ? kZeroRegister : kMovingBaseRegister));
    emit(call(kBarrierLinkRegister, kWorkerBarrier));
    emit(put(kIncomingCount, kOneRegister));
    emit(tile::supervisor::sync(kExchangeZone));
  } else {
    emit(sans());
    emit(tile::supervisor::sync(kIdleZone));
  }
  emit(call(kLinkRegister, wrapAddress(row.address)));
}

void Generator::beginRepeat(const Command &command) {
  repeat = &command;
  emit(add(kStackRegister, kStackRegister, -kFrameBytes));
  for (Pointer record : command.pointers) {
    emit(setzi(kRecordRegister, record.value));
    emit(st32(kRecordRegister, kStackRegister, kRecordWord));
  }
  emit(setzi(kScratchRegister, command.count));
  loopAddress = getAddress();
  emit(st32(kScratchRegister, kStackRegister, kCountWord));
}

void Generator::endRepeat() {
  if (!repeat->pointers.empty()) {
    emitAdd(kRecordRegister, kRecordRegister, repeat->stride);
    emit(st32(kRecordRegister, kStackRegister, kRecordWord));
  }
  emit(ld32(kScratchRegister, kStackRegister, kCountWord));
  emit(add(kScratchRegister, kScratchRegister, -1));
  emit(brz(kScratchRegister, wrapAddress(getAddress() + 8)));
  words.push_back(generateJump(loopAddress));
  emit(add(kStackRegister, kStackRegister, kFrameBytes));
}

Words tile::c600::generateCode(ArrayRef<Command> commands,
                               ArrayRef<Callee> callees, uint32_t address) {
  Generator generator(address);
  if (llvm::any_of(callees, [](const Callee &callee) { return callee.active; }))
    generator.emit(setzi(kOneRegister, 1));
  for (const Command &command : commands) {
    switch (command.kind) {
    case Command::Kind::Call:
      generator.emitCall(command, callees[command.symbol].entry.address);
      break;
    case Command::Kind::Exchange:
      generator.emitExchange(command, callees[command.symbol]);
      break;
    case Command::Kind::Repeat:
      generator.beginRepeat(command);
      break;
    case Command::Kind::EndRepeat:
      generator.endRepeat();
      break;
    }
  }
  generator.emit(call(kLinkRegister, kExitRoutine));
  return std::move(generator.words);
}
