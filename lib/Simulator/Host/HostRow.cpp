//===- HostRow.cpp - What one tile sends in a host phase ------------------===//

#include "HostRow.h"

#include "tile/Target/ISA/InstructionSet.h"
#include "tile/Target/ISA/Registers.h"
#include "tile/Target/Machine/Instruction.h"

using namespace tile;
using namespace tile::sim;

/// The least time from a write's first word of data to the next header.
constexpr uint32_t kLeastWriteCycles = 18;
/// After its exit barrier a row makes the mux neutral, and returns.
constexpr uint32_t kClosingBytes = 16;
constexpr uint8_t kBothDirections = 3;

namespace {
class HostRowRunner {
public:
  HostRowRunner(const HostRowCall &call, const Sram &sram,
                processor::Processor &processor)
      : call(call), sram(sram), processor(processor), row{call.tile},
        pc(call.barrier) {}

  Expected<HostRow> run();

private:
  Error stepExchange(const Instruction &instruction);
  Error stepSupervisor(uint32_t word);
  Error send(uint32_t address, uint32_t bytes);
  Error sendHeader(uint32_t address);
  Error checkRegisters() const;
  Error checkReplies() const;
  Error checkPlace() const;

  bool hasSent() const { return touchedElements != 0; }
  Error fail(StringRef rule, const llvm::Twine &what) const {
    return breach(rule, call.tile,
                  llvm::formatv("at {0:x}, {1}", pc, what.str()));
  }

  const HostRowCall &call;
  const Sram &sram;
  processor::Processor &processor;
  HostRow row;
  uint32_t pc;

  /// Where a `sendoff` would go on, right after a transmission.
  std::optional<uint32_t> position;
  /// Whether the last packet is a write whose data is still to come.
  bool awaitsData = false;
  uint32_t paddingLeft = 0, movedBytes = 0;
  /// DCOUNT, if it was set before the first packet left.
  std::optional<uint32_t> count;
  /// Whether a `sync 0` has come since the last packet.
  bool hasWaited = false;
  uint32_t touchedElements = 0;
};
} // namespace

Error HostRowRunner::checkRegisters() const {
  if (processor.getControlRegister(ipu::csr::kIncomingMux) !=
      getHostMux(call.tile))
    return fail("host-row", "it sends, but its mux is not on the host");
  if (!call.isOutgoingBaseZero ||
      processor.getControlRegister(ipu::csr::kIncomingBase) != 0)
    return fail("host-row", "it sends, but has not set both bases to 0");
  return Error::success();
}

Error HostRowRunner::sendHeader(uint32_t address) {
  const uint32_t *words = sram.wordAt(call.tile, address);
  Header header = {words[0], words[1]};
  if (paddingLeft > 0)
    return fail("packet", "a short write is not padded to 18 cycles");
  for (const Packet &earlier : row.packets)
    if (!earlier.isWrite &&
        address < earlier.address + earlier.getReplyBytes() &&
        earlier.address < address + sizeof(Header))
      return fail("packet", "a reply may have overwritten this header");
  if (isRequest(header)) {
    if (!row.targets.empty() || !row.packets.empty())
      return fail("xreq", "an XREQ must be the first thing that it sends");
    return decodeRequest(call.tile, header).moveInto(row.targets);
  }
  if (!row.packets.empty() && row.packets.back().isLastRead)
    return fail("packet", "a packet follows the last read");
  Expected<Packet> packet = decodePacket(call.tile, header);
  if (!packet)
    return packet.takeError();
  if (movedBytes += packet->bytes; movedBytes > kSlotBytes)
    return fail("packet", "it moves more than 4 KiB in one phase");
  row.packets.push_back(*packet);
  awaitsData = packet->isWrite;
  hasWaited = false;
  if (!packet->isWrite)
    touchedElements |= getElementMask(packet->address, packet->getReplyBytes());
  return Error::success();
}

Error HostRowRunner::send(uint32_t address, uint32_t bytes) {
  if (!hasSent())
    if (Error error = checkRegisters())
      return error;
  if (!isInSram(address, bytes))
    return fail("range", "it sends from outside SRAM");
  touchedElements |= getElementMask(address, bytes);
  position = address + bytes;
  if (!std::exchange(awaitsData, false))
    return bytes == sizeof(Header)
               ? sendHeader(address)
               : fail("packet", "a header must be a send of two words");
  Packet &write = row.packets.back();
  if (bytes != write.bytes)
    return fail("packet",
                llvm::formatv("a write of {0} bytes is followed by {1}",
                              write.bytes, bytes));
  write.address = address;
  paddingLeft = kLeastWriteCycles - std::min(bytes / 4, kLeastWriteCycles);
  return Error::success();
}

Error HostRowRunner::stepExchange(const Instruction &instruction) {
  std::optional<uint32_t> next = std::exchange(position, std::nullopt);
  if (instruction.opcode == Opcode::Delay) {
    paddingLeft -= std::min(paddingLeft, instruction.cycles);
    return Error::success();
  }
  if (instruction.directions != kBothDirections || instruction.paired)
    return fail("host-row", "it must send words, in both directions");
  if (instruction.opcode == Opcode::Send)
    return send(4 * instruction.address, 4 * instruction.cycles);
  if (!next || instruction.address != 0)
    return fail("host-row", "a sendoff does not go on where a send ended");
  return send(*next, 4 * instruction.cycles);
}

Error HostRowRunner::stepSupervisor(uint32_t word) {
  position.reset();
  std::optional<ipu::Instruction> instruction = ipu::decode(word);
  auto is = [&](ipu::Opcode opcode) {
    return instruction && !(word & ipu::kBundleBit) &&
           instruction->getOpcode() == opcode;
  };
  auto isWritable = [&](int operand) {
    return ipu::isMRegister(instruction->form->operands[operand].kind) &&
           instruction->values[operand] < ipu::kNumWritableM;
  };
  if (is(ipu::Opcode::Setzi) && isWritable(0))
    processor.setRegister(instruction->values[0], instruction->values[1]);
  else if (is(ipu::Opcode::Put) && isWritable(1) && row.packets.empty() &&
           instruction->values[0] == ipu::csr::kIncomingDcount)
    count = processor.getRegister(instruction->values[1]);
  else if (is(ipu::Opcode::Sync) &&
           instruction->values[0] == ipu::zone::kHostData)
    hasWaited = true;
  else if (is(ipu::Opcode::Sync) && instruction->values[0] == ipu::zone::kHost)
    row.exit = pc;
  else
    return fail("barrier", "`" + ipu::disassemble(word) +
                               "` comes before the exit barrier of a host row");
  return Error::success();
}

Error HostRowRunner::checkReplies() const {
  if (row.packets.empty())
    return hasWaited && count != 0U
               ? fail("count", "it waits for words, but has asked for none")
               : Error::success();
  if (!row.packets.back().isLastRead)
    return fail("packet", "its packets do not end with a last read");
  uint32_t words = 0;
  for (const Packet &packet : row.packets)
    words += packet.getReplyBytes() / 4;
  if (!count)
    return fail("count", "the row does not set DCOUNT");
  if (count != words)
    return fail("count",
                llvm::formatv("DCOUNT is {0}, but the host returns {1}", *count,
                              words));
  if (!hasWaited)
    return fail("count", "it leaves without waiting for the host's replies");
  return Error::success();
}

Error HostRowRunner::checkPlace() const {
  uint32_t end = row.exit + kClosingBytes + kFetchAheadBytes;
  if (call.address % kRowAlignment != 0 || call.address < kSramBegin ||
      call.address > call.barrier || end > kInterleavedBegin)
    return fail("host-row", "a row must start at a multiple of 8, and be "
                            "fetched from executable memory");
  if (getElementMask(call.address, end - call.address) & touchedElements)
    return fail("fetch",
                "the row shares an element with what it sends or receives");
  return Error::success();
}

Expected<HostRow> HostRowRunner::run() {
  while (row.exit == 0) {
    pc += 4;
    if (pc >= kInterleavedBegin)
      return fail("barrier", "a host row has no exit barrier");
    uint32_t word = *sram.wordAt(call.tile, pc);
    std::optional<Instruction> exchange = decode(word);
    bool isExchange =
        exchange &&
        llvm::is_contained({Opcode::Delay, Opcode::Send, Opcode::SendOff},
                           exchange->opcode);
    if (Error error =
            isExchange ? stepExchange(*exchange) : stepSupervisor(word))
      return error;
  }
  if (call.isMaster == row.targets.empty())
    return fail("xreq",
                call.isMaster
                    ? "it is a master of the barrier, but sends no XREQ"
                    : "it sends an XREQ, but is no master of the barrier");
  if (Error error = checkReplies())
    return error;
  if (Error error = checkPlace())
    return error;
  return std::move(row);
}

Expected<HostRow> sim::runHostRow(const HostRowCall &call, const Sram &sram,
                                  processor::Processor &processor) {
  return HostRowRunner(call, sram, processor).run();
}
