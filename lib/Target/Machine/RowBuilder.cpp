//===- RowBuilder.cpp - From timed events to instructions -----------------===//

#include "tile/Support/Error.h"
#include "tile/Target/Machine/TimedRow.h"

#include <algorithm>

using namespace tile;

namespace {

/// Emits a row's instructions in order of time.
class RowBuilder {
public:
  explicit RowBuilder(const TimedRow &row) : row(row), controls(row.controls) {}

  llvm::Expected<std::vector<Instruction>> build();

private:
  llvm::Error emitMessage(const TimedMessage &message);
  llvm::Error emitSilence(int32_t end);
  llvm::Expected<Instruction> takeControls();
  llvm::Error alignNextWord();
  void transmitUntil(int32_t end, const TimedMessage &message);
  void waitUntil(int32_t end);
  void lengthenLast(int32_t end);
  void append(const Instruction &instruction);

  bool hasControlBy(int32_t time) const {
    return !controls.empty() && controls.front().time <= time;
  }

  const TimedRow &row;
  /// Those that are still to be emitted.
  ArrayRef<TimedControl> controls;
  std::vector<Instruction> instructions;
  /// When the last instruction ends.
  int32_t now = 0;
  size_t numWords = 0;
};

} // namespace

static uint32_t getAddressField(const TimedMessage &message, int iteration,
                                uint32_t item) {
  return message.address.at(iteration) / message.getItemBytes() + item;
}

static bool fitsAddressField(const TimedMessage &message, uint32_t address) {
  return address % message.getItemBytes() == 0 &&
         uint64_t(address) / message.getItemBytes() + message.items - 1 <=
             kSendAddressMask >> kSendAddressShift;
}

void RowBuilder::append(const Instruction &instruction) {
  instructions.push_back(instruction);
  now += instruction.cycles;
  numWords += instruction.getNumWords();
}

/// Lets the last instruction run towards `end`, as far as it can encode.
void RowBuilder::lengthenLast(int32_t end) {
  Instruction &last = instructions.back();
  uint32_t extra =
      std::min<uint32_t>(end - now, getMaxCycles(last.opcode) - last.cycles);
  last.cycles += extra;
  now += extra;
}

void RowBuilder::waitUntil(int32_t end) {
  if (!instructions.empty() && instructions.back().opcode == Opcode::SendPicP &&
      instructions.back().directions == 0)
    lengthenLast(end);
  while (now < end) {
    append({.opcode = Opcode::Delay});
    lengthenLast(end);
  }
}

void RowBuilder::transmitUntil(int32_t end, const TimedMessage &message) {
  lengthenLast(end);
  while (now < end) {
    append({Opcode::SendOff, message.directions, message.paired});
    lengthenLast(end);
  }
}

/// Returns an instruction that holds only the next time's one or two controls.
llvm::Expected<Instruction> RowBuilder::takeControls() {
  int32_t time = controls.front().time;
  if (time <= now)
    return makeError("no instruction is free for the control at {0}", time);
  Instruction result;
  for (; !controls.empty() && controls.front().time == time;
       controls = controls.drop_front()) {
    Control control = controls.front().control;
    std::optional<Control> &slot =
        isXpic(control.target) ? result.xpic : result.pic;
    if (slot)
      return makeError("two controls of one stream share time {0}", time);
    if (control.value >> (isXpic(control.target) ? 13 : 18))
      return makeError("the control at {0} has too large a value", time);
    slot = control;
  }
  if (result.xpic && result.pic &&
      (result.xpic->target != ReceiveRegister::Mux ||
       result.pic->target != ReceiveRegister::Pointer))
    return makeError("only a mux and a pointer may share time {0}", time);
  return result;
}

/// Makes the number of words even, by cutting a cycle off an instruction. It
/// must be no earlier than the previous `sendpicp`, which is already aligned.
llvm::Error RowBuilder::alignNextWord() {
  if (numWords % 2 == 0)
    return llvm::Error::success();
  auto canCut = [](const Instruction &instruction) {
    return instruction.cycles > 1 && instruction.opcode != Opcode::BaseFromM6 &&
           instruction.opcode != Opcode::BaseFromZero;
  };
  auto cut = llvm::find_if(llvm::reverse(instructions), [&](const auto &each) {
    return canCut(each) || each.opcode == Opcode::SendPicP;
  });
  if (cut == instructions.rend() || !canCut(*cut))
    return makeError("the sendpicp at {0} cannot be aligned", now);

  --cut->cycles;
  ++numWords;
  auto withSctl = std::find_if(cut, instructions.rend(), [](const auto &each) {
    return each.opcode != Opcode::SendPic;
  });
  Instruction filler{withSctl->directions ? Opcode::SendOff : Opcode::Delay,
                     withSctl->directions, withSctl->paired, 1};
  bool controlEndsIt =
      cut->opcode == Opcode::DelayPic || cut->opcode == Opcode::DelayXpic;
  instructions.insert(cut.base() - controlEndsIt, filler);
  return llvm::Error::success();
}

/// Fills the time until `end` without transmitting.
llvm::Error RowBuilder::emitSilence(int32_t end) {
  if (end < now)
    return makeError("an instruction is due at {0}, but the row is busy until "
                     "{1}",
                     end, now);
  while (hasControlBy(end)) {
    int32_t time = controls.front().time;
    llvm::Expected<Instruction> next = takeControls();
    if (!next)
      return next.takeError();
    if (next->xpic && next->pic) {
      next->opcode = Opcode::SendPicP;
      waitUntil(time - 1);
      if (llvm::Error error = alignNextWord())
        return error;
    } else {
      next->opcode = next->xpic ? Opcode::DelayXpic : Opcode::DelayPic;
      waitUntil(std::max<int32_t>(now, time - getMaxCycles(next->opcode)));
    }
    next->cycles = time - now;
    append(*next);
  }
  waitUntil(end);
  return llvm::Error::success();
}

llvm::Error RowBuilder::emitMessage(const TimedMessage &message) {
  if (message.items < 1 || message.items > kMaxMessageItems)
    return makeError("the message at {0} must have 1 to {1} items",
                     message.start, kMaxMessageItems);
  if (message.directions < 1 || message.directions > 3)
    return makeError("the message at {0} has no direction", message.start);
  if (!fitsAddressField(message, message.address.first))
    return makeError("the address of the message at {0} is unaligned or too "
                     "large",
                     message.start);
  if (llvm::Error error = emitSilence(message.start))
    return error;
  size_t numEmitted = row.controls.size() - controls.size();
  if (hasControlBy(now + 1) ||
      (numEmitted > 0 && row.controls[numEmitted - 1].time == now))
    return makeError("a control meets the start of the message at {0}", now);

  append({Opcode::Send, message.directions, message.paired, 1,
          getAddressField(message, 0, 0)});
  while (hasControlBy(message.getEnd())) {
    int32_t time = controls.front().time;
    llvm::Expected<Instruction> next = takeControls();
    if (!next)
      return next.takeError();
    transmitUntil(time - 1, message);
    next->opcode = Opcode::SendPic;
    next->cycles = 1;
    if (next->xpic && next->pic) {
      next->opcode = Opcode::SendPicP;
      next->directions = message.directions;
      next->paired = message.paired;
      next->address = getAddressField(message, 0, now - message.start);
      if (llvm::Error error = alignNextWord())
        return error;
    }
    append(*next);
  }
  transmitUntil(message.getEnd(), message);
  return llvm::Error::success();
}

llvm::Expected<std::vector<Instruction>> RowBuilder::build() {
  instructions.reserve(controls.size() + 2 * row.messages.size() + 2);
  ArrayRef<TimedMessage> messages = row.messages;
  auto emitMessagesBefore = [&](int64_t time) -> llvm::Error {
    for (; !messages.empty() && messages.front().start < time;
         messages = messages.drop_front())
      if (llvm::Error error = emitMessage(messages.front()))
        return error;
    return llvm::Error::success();
  };

  for (const TimedBaseWrite &write : row.baseWrites) {
    if (write.fromM6 && !row.m6)
      return makeError("the base write at {0} reads m6, which is not given",
                       write.start);
    if (llvm::Error error = emitMessagesBefore(write.start))
      return error;
    if (llvm::Error error = emitSilence(write.start))
      return error;
    append({.opcode = write.fromM6 ? Opcode::BaseFromM6 : Opcode::BaseFromZero,
            .cycles = kBaseWriteCycles});
  }
  if (llvm::Error error = emitMessagesBefore(INT64_MAX))
    return error;
  if (llvm::Error error = emitSilence(row.duration))
    return error;
  if (!controls.empty())
    return makeError("the control at {0} comes after the return at {1}",
                     controls.front().time, now);
  append({.opcode = Opcode::Return});
  return std::move(instructions);
}

static std::vector<AddressSite> findAddressSites(ArrayRef<Instruction> row) {
  std::vector<AddressSite> sites;
  uint32_t wordOffset = 0, numMessages = 0, item = 0;
  for (const Instruction &instruction : row) {
    if (instruction.opcode == Opcode::Send) {
      ++numMessages;
      item = 0;
    }
    if (instruction.directions != 0 && instruction.opcode != Opcode::SendOff)
      sites.push_back({wordOffset, numMessages - 1, item});
    wordOffset += instruction.getNumWords();
    item += instruction.cycles;
  }
  return sites;
}

llvm::Expected<BuiltRow> tile::buildRow(const TimedRow &row) {
  llvm::Expected<std::vector<Instruction>> instructions =
      RowBuilder(row).build();
  if (!instructions)
    return instructions.takeError();
  std::vector<AddressSite> sites = findAddressSites(*instructions);
  return BuiltRow{std::move(*instructions), std::move(sites)};
}

llvm::Expected<ExchangeRow> tile::assembleRow(const TimedRow &row, int tile,
                                              uint32_t address,
                                              int iterations) {
  llvm::Expected<BuiltRow> built = buildRow(row);
  if (!built)
    return built.takeError();
  ExchangeRow result{tile, address, encodeRow(built->instructions)};
  if (row.m6)
    result.m6 = row.m6->expand(iterations);

  for (const AddressSite &site : built->addressSites) {
    const TimedMessage &message = row.messages[site.message];
    if (!message.address.moves())
      continue;
    RowPatch &patch = result.patches.emplace_back(RowPatch{site.wordOffset});
    uint32_t otherFields = result.words[site.wordOffset] & ~kSendAddressMask;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      if (!fitsAddressField(message, message.address.at(iteration)))
        return makeError("in iteration {0}, the address of the message at {1} "
                         "is unaligned or too large",
                         iteration, message.start);
      uint32_t field = getAddressField(message, iteration, site.item);
      patch.values.push_back(otherFields | field << kSendAddressShift);
    }
  }
  return result;
}
