//===- Instruction.h - The instruction words of exchange rows ---*- C++ -*-===//

#ifndef TILE_TARGET_MACHINE_INSTRUCTION_H
#define TILE_TARGET_MACHINE_INSTRUCTION_H

#include "tile/Support/LLVM.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace tile {

/// The mux value that selects no sender.
constexpr uint32_t kNeutralMux = 0x640;
constexpr int kBaseWriteCycles = 13;
constexpr int kMaxMessageItems = 4148;
/// How long a store keeps its element, and its row, busy after its store time.
constexpr int kDrainCycles = 5;
constexpr int kMinRowCycles = 6;
/// A row starts at a multiple of kRowAlignment, and the supervisor fetches
/// kFetchAheadBytes past its end.
constexpr uint32_t kRowAlignment = 8;
constexpr uint32_t kFetchAheadBytes = 64;
/// The bits of a `send` or `sendpicp` that a patch may change.
constexpr uint32_t kSendAddressMask = 0x001FFFF8;
constexpr int kSendAddressShift = 3;
/// The whole row of an inactive tile.
constexpr uint32_t kReturnWord = 0x43A00000;

enum class Opcode : uint8_t {
  Delay,
  DelayPic,
  DelayXpic,
  Send,
  SendOff,
  SendPic,
  SendPicP,
  BaseFromM6,
  BaseFromZero,
  Return,
};

enum class ReceiveRegister : uint8_t { Mux, PairMux, Pointer, Format };

/// The two muxes form the XPIC stream; pointer and format form the PIC stream.
constexpr bool isXpic(ReceiveRegister target) {
  return target == ReceiveRegister::Mux || target == ReceiveRegister::PairMux;
}

/// A write to a receive register.
struct Control {
  ReceiveRegister target = ReceiveRegister::Mux;
  /// As encoded: a physical tile or kNeutralMux, an address divided by four, or
  /// a format.
  uint32_t value = 0;

  bool operator==(const Control &) const = default;
};

/// One instruction. Fields that its opcode does not encode are zero or empty.
struct Instruction {
  Opcode opcode = Opcode::Return;
  /// The low bits of sctl, in `send`, `sendoff` and `sendpicp`: 1 or 2 for one
  /// direction, 3 for both, and 0 in a silent `sendpicp`.
  uint8_t directions = 0;
  /// The high bit of sctl: items have 64 bits, not 32.
  bool paired = false;
  /// The duration, which is also the number of items sent.
  uint32_t cycles = 0;
  /// In items from the outgoing base, for `send` and `sendpicp`. For `sendoff`
  /// it is the delta.
  uint32_t address = 0;
  /// `delayxpic` has the first of these, `delaypic` the second, `sendpic`
  /// either, and `sendpicp` both.
  std::optional<Control> xpic, pic;

  int getNumWords() const { return opcode == Opcode::SendPicP ? 2 : 1; }
  /// The time of the controls, counted from the instruction's start.
  uint32_t getControlDelay() const {
    return opcode == Opcode::SendPic || opcode == Opcode::SendPicP ? 1 : cycles;
  }

  bool operator==(const Instruction &) const = default;
};

StringRef getMnemonic(Opcode opcode);

/// The longest duration that `opcode` can encode.
uint32_t getMaxCycles(Opcode opcode);

/// Says why `instruction` has no encoding, if it has none.
llvm::Error verify(const Instruction &instruction);

/// Appends the words of `instruction`, which must verify.
void encode(const Instruction &instruction, std::vector<uint32_t> &words);
std::vector<uint32_t> encodeRow(ArrayRef<Instruction> instructions);

/// Decodes the instruction at the front of `words`, if it is a whole exchange
/// instruction. No rule of the fabric is checked.
std::optional<Instruction> decode(ArrayRef<uint32_t> words);

} // namespace tile

#endif // TILE_TARGET_MACHINE_INSTRUCTION_H
