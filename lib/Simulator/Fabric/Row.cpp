//===- Row.cpp - What one tile's exchange row does ------------------------===//

#include "Row.h"

#include "tile/Target/Layout/Limits.h"
#include "tile/Target/Machine/Instruction.h"

using namespace tile;
using namespace tile::sim;

bool RowCall::isActive() const {
  return !words.empty() && words.front() != kReturnWord;
}

namespace {
class RowReader {
public:
  explicit RowReader(int tile) : tile(tile) {}

  Expected<Row> read(const RowCall &call);

private:
  Error step(const Instruction &instruction);
  Error openMessage(const Instruction &instruction);
  Error continueMessage(const Instruction &instruction);
  Error applyControls(const Instruction &instruction);
  Error writeMux(Control control, int32_t time);
  Error finish(uint32_t address);

  Error fail(StringRef rule, const llvm::Twine &what) const {
    return breach(rule, tile, row.duration, what);
  }

  int tile;
  /// So far: its duration is the time, and its size the next word's offset.
  Row row;
  Base base = Base::Entry;
  int32_t lastControlTime = -1;
  /// For the mux and the pair mux, whether the last window is still open.
  bool selecting[2] = {false, false};
};
} // namespace

Error RowReader::openMessage(const Instruction &instruction) {
  if (instruction.directions == 0)
    return fail("message", "a send drives no direction");
  if (lastControlTime == row.duration)
    return fail("start", "a control falls on the start of a message");
  row.messages.push_back({row.duration, int32_t(instruction.cycles),
                          row.numWords, instruction.directions,
                          instruction.paired, base});
  return Error::success();
}

Error RowReader::continueMessage(const Instruction &instruction) {
  if (row.messages.empty() || row.messages.back().getEnd() != row.duration)
    return fail("message", getMnemonic(instruction.opcode) +
                               " has no message to continue");
  Message &message = row.messages.back();
  if (instruction.opcode != Opcode::SendPic &&
      (instruction.directions != message.directions ||
       instruction.paired != message.paired))
    return fail("message", "the direction or width changes in a message");
  if (instruction.opcode == Opcode::SendOff && instruction.address != 0)
    return fail("message", "a sendoff has a delta");
  if (instruction.opcode == Opcode::SendPicP)
    row.restarts.push_back({row.numWords, uint32_t(row.messages.size() - 1),
                            uint32_t(message.items)});
  message.items += instruction.cycles;
  if (message.items > kMaxMessageItems)
    return fail("length", "a message has more than " +
                              llvm::Twine(kMaxMessageItems) + " items");
  return Error::success();
}

Error RowReader::writeMux(Control control, int32_t time) {
  bool paired = control.target == ReceiveRegister::PairMux;
  std::vector<Window> &windows =
      paired ? row.controls.leaderWindows : row.controls.ordinaryWindows;
  bool wasSelecting =
      std::exchange(selecting[paired], control.value != kNeutralMux);
  if (wasSelecting)
    windows.back().items = time - windows.back().start;
  if (control.value == kNeutralMux)
    return wasSelecting ? Error::success()
                        : breach("mux", tile, time, "it is already neutral");
  if (control.value >= kNumTiles)
    return breach("mux", tile, time,
                  "there is no tile " + llvm::Twine(control.value));
  if (!paired) {
    windows.push_back({time, 0, int(control.value), Window::Role::Ordinary});
    return Error::success();
  }
  int sender = int(control.value) ^ (tile & 2);
  if (getRoute(sender, tile).toMux > getRoute(sender, tile ^ 2).toMux)
    return breach("leader", tile, time, "the follower writes the pair mux");
  windows.push_back({time, 0, sender, Window::Role::Leader});
  return Error::success();
}

Error RowReader::applyControls(const Instruction &instruction) {
  const std::optional<Control> &xpic = instruction.xpic, &pic = instruction.pic;
  if (!xpic && !pic)
    return Error::success();
  int32_t time = lastControlTime = row.duration + instruction.getControlDelay();
  bool merged = xpic && pic;
  if (merged && (xpic->target != ReceiveRegister::Mux ||
                 pic->target != ReceiveRegister::Pointer))
    return breach("merge", tile, time,
                  "a sendpicp writes the pair mux or the format");
  if (pic)
    (pic->target == ReceiveRegister::Pointer ? row.controls.pointers
                                             : row.controls.formats)
        .push_back({time, pic->value, merged});
  return xpic ? writeMux(*xpic, time) : Error::success();
}

Error RowReader::step(const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::Send:
    return openMessage(instruction);
  case Opcode::SendOff:
  case Opcode::SendPic:
    return continueMessage(instruction);
  case Opcode::SendPicP:
    if (row.numWords % 2 != 0)
      return fail("align", "a sendpicp is at an odd word");
    if (instruction.directions != 0 || instruction.paired)
      return continueMessage(instruction);
    if (instruction.address != 0)
      return fail("message", "a silent sendpicp has an address");
    break;
  case Opcode::BaseFromM6:
    base = Base::M6;
    row.readsM6 = true;
    break;
  case Opcode::BaseFromZero:
    base = Base::Zero;
    break;
  default:
    break;
  }
  return Error::success();
}

Error RowReader::finish(uint32_t address) {
  uint32_t fetchedBytes = 4 * row.numWords + kFetchAheadBytes;
  if (address % kRowAlignment != 0 || address < kSramBegin ||
      uint64_t{address} + fetchedBytes > kInterleavedBegin)
    return breach("row", tile,
                  llvm::formatv("the row at {0:x} is unaligned, or is fetched "
                                "from outside executable memory",
                                address));
  row.fetchedElements = getElementMask(address, fetchedBytes);
  if (selecting[0] || selecting[1])
    return fail("mux", "the row returns with a window open");
  return Error::success();
}

Expected<Row> RowReader::read(const RowCall &call) {
  while (row.numWords < call.words.size()) {
    std::optional<Instruction> instruction =
        decode(call.words.drop_front(row.numWords));
    if (!instruction)
      return fail("row", llvm::formatv("word {0}, {1:x8}, is not an exchange "
                                       "instruction",
                                       row.numWords, call.words[row.numWords]));
    if (Error error = step(*instruction))
      return error;
    if (Error error = applyControls(*instruction))
      return error;
    row.numWords += instruction->getNumWords();
    row.duration += instruction->cycles;
    if (row.duration > kMaxRowCycles)
      return fail("row", "the row lasts too long to simulate");
    if (instruction->opcode == Opcode::Return) {
      if (Error error = finish(call.address))
        return error;
      return std::move(row);
    }
  }
  return fail("row", "the row has no return");
}

Expected<Row> sim::readRow(int tile, const RowCall &call) {
  if (call.words.empty())
    return Row();
  return RowReader(tile).read(call);
}

Error sim::checkPatch(int tile, uint32_t before, uint32_t after) {
  // A second word of a sendpicp that looks like a send selects no tile, however
  // it is patched, so the word need not be seen in its row.
  std::optional<Instruction> instruction = decode({before, 0});
  bool holdsAddress = instruction && instruction->directions != 0 &&
                      instruction->opcode != Opcode::SendOff;
  if (holdsAddress && ((before ^ after) & ~kSendAddressMask) == 0)
    return Error::success();
  return breach("patch", tile,
                llvm::formatv("changing {0:x8} to {1:x8} alters more than the "
                              "address of a send",
                              before, after));
}
