//===- Processor.cpp - One tile's supervisor ------------------------------===//

#include "Processor.h"

#include "tile/Target/Instruction.h"

using namespace tile;
using namespace tile::sim;
namespace sv = tile::supervisor;

/// A program that runs more instructions in one call is taken to be endless.
constexpr int64_t kMostInstructions = int64_t{1} << 25;

KernelTable::KernelTable(ArrayRef<KernelEntry> kernels) {
  for (const auto &[address, kernel] : kernels) {
    byAddress[address] = entries.size();
    SmallVector<KernelOperand, 4> operands = kernel.getOperands();
    int numRegisters = operands.size() + kernel.getNumScalars();
    entries.push_back({&kernel, std::move(operands), numRegisters,
                       kernel.getCycles(), kernel.isUnmeasured()});
  }
}

Processor::Processor(LoadedTile &loaded, const Sram &sram,
                     const KernelTable &kernels, const CallOptions &options,
                     std::vector<TraceStep> *trace)
    : loaded(loaded), sram(sram), kernels(kernels), options(options),
      trace(trace), next(loaded.entryPoint) {
  set(sv::kStackRegister, sv::kStackEnd);
}

Error Processor::fail(StringRef rule, const llvm::Twine &what) const {
  return breach(rule, loaded.tile,
                llvm::formatv("at {0:x}, {1}", current, what.str()));
}

Error Processor::requireSet(int first, int count) const {
  uint32_t unset = ((1U << count) - 1) << first & ~setRegisters;
  if (unset == 0)
    return Error::success();
  return fail("program", "m" + llvm::Twine(llvm::countr_zero(unset)) +
                             " is read but holds no value");
}

Error Processor::requireTime(int64_t cycles) const {
  if (cycles <= options.mostCycles - stretchStart - stretch.cycles)
    return Error::success();
  return fail("program", "the call lasts more than " +
                             llvm::Twine(options.mostCycles) + " cycles");
}

void Processor::set(int reg, uint32_t value) {
  if (reg == sv::kZeroRegister)
    return;
  registers[reg] = value;
  setRegisters |= 1U << reg;
}

//===----------------------------------------------------------------------===//
// Routines
//===----------------------------------------------------------------------===//

void Processor::finishRoutine(TraceStep step, int64_t cycles) {
  step.start = stretchStart + stretch.cycles;
  step.end = step.start + cycles;
  if (trace)
    trace->push_back(step);
  stretch.cycles += cycles;
  setRegisters &= ~0U << sv::kLinkRegister;
  entry.workersDone = false;
}

Error Processor::callKernel(uint32_t index) {
  const KernelTable::Entry &callee = kernels.entries[index];
  if (Error error = requireSet(sv::kFirstOperandRegister, callee.numRegisters))
    return error;
  auto arguments =
      ArrayRef(registers).slice(sv::kFirstOperandRegister, callee.numRegisters);
  if (Error error = callee.kernel->checkCall(arguments))
    return fail("kernel", llvm::toString(std::move(error)));
  for (auto [operand, address] : llvm::zip_first(callee.operands, arguments)) {
    const AddressRanges &allowed = operand.written
                                       ? loaded.permissions.writable
                                       : loaded.permissions.readable;
    if (operand.bytes > 0 &&
        !allowed.contains({address, uint64_t(address + operand.bytes)}))
      return fail(
          "access",
          llvm::formatv("operand '{0}' of {1}, {2} bytes at {3:x}, {4}"
                        "leaves data memory",
                        operand.name, callee.kernel->getName(), operand.bytes,
                        address,
                        operand.written ? "reaches a parameter or " : ""));
  }
  if (Error error = requireTime(callee.cycles))
    return error;
  if (!options.timingOnly)
    stretch.saturatedValues +=
        callee.kernel->execute(sram.at(loaded.tile, kSramBegin), arguments);

  stretch.calls.push_back(index);
  if (callee.unmeasured)
    stretch.unmeasuredCycles += callee.cycles;
  TraceStep step{TraceStep::Kind::Kernel, index};
  if (trace)
    step.call =
        callNumbers.try_emplace(current, callNumbers.size()).first->second;
  finishRoutine(step, callee.cycles);
  return Error::success();
}

Error Processor::patch() {
  constexpr int kFirst = sv::kFirstOperandRegister;
  if (Error error = requireSet(kFirst, 3))
    return error;
  uint32_t sites = registers[kFirst], values = registers[kFirst + 1],
           words = registers[kFirst + 2];
  auto isInRows = [&](uint64_t address, uint64_t count) {
    return address % 4 == 0 &&
           loaded.rows.contains({address, address + 4 * count});
  };
  if (!isInRows(sites, words) || !isInRows(values, words))
    return fail("patch", "a table is empty or outside the rows' memory");
  ++loaded.revision;
  for (uint32_t i = 0; i < words; ++i) {
    uint32_t site = sram.wordAt(loaded.tile, sites)[i];
    uint32_t value = sram.wordAt(loaded.tile, values)[i];
    if (!isInRows(site, 1))
      return fail("patch", llvm::formatv("{0:x} is in no row", site));
    uint32_t &word = *sram.wordAt(loaded.tile, site);
    if (Error error = checkPatch(loaded.tile, word, value))
      return error;
    word = value;
  }

  auto [site, isNew] =
      patchSites.try_emplace(current, PatchSite{words, values});
  site->second.repeats = !isNew;
  site->second.moves |= site->second.values != values;
  int64_t cycles = sv::getPatchCycles(words);
  stretch.patchCycles += cycles;
  finishRoutine({TraceStep::Kind::Patch, words}, cycles);
  return Error::success();
}

void Processor::addPatchedWords(Report &report) const {
  for (const PatchSite &site : llvm::make_second_range(patchSites))
    (site.moves     ? report.repeatPatchWords
     : site.repeats ? report.rowSharingPatchWords
                    : report.oneTimePatchWords) += site.words;
}

Error Processor::call(int link, uint32_t target) {
  set(link, next);
  if (loaded.program.contains(target)) {
    next = target;
    return Error::success();
  }
  int wantedLink = target == sv::kWorkerBarrier ? sv::kBarrierLinkRegister
                                                : sv::kLinkRegister;
  if (link != wantedLink)
    return fail("program", "the call must link in m" + llvm::Twine(wantedLink));
  switch (target) {
  case sv::kWorkerBarrier:
    entry.workersDone = true;
    return Error::success();
  case sv::kPatchRoutine:
    return patch();
  case sv::kExitRoutine:
    running = false;
    return Error::success();
  default:
    auto found = kernels.byAddress.find(target);
    if (found != kernels.byAddress.end() && loaded.kernels.contains(target))
      return callKernel(found->second);
    return fail("program",
                llvm::formatv("no kernel or routine is at {0:x}", target));
  }
}

//===----------------------------------------------------------------------===//
// Phases
//===----------------------------------------------------------------------===//

Error Processor::put(int control, uint32_t value) {
  switch (control) {
  case sv::kIncomingBase:
    entry.incomingBase = value;
    return Error::success();
  case sv::kOutgoingBase:
    entry.outgoingBase = value;
    return Error::success();
  case sv::kIncomingCount:
    entry.incomingCount = value;
    return Error::success();
  default:
    return fail("program",
                llvm::formatv("there is no control register {0:x}", control));
  }
}

Error Processor::checkEntry(int zone, uint32_t firstRowWord) const {
  if (zone != (entry.idle ? sv::kIdleZone : sv::kExchangeZone))
    return fail("entry", "a phase starts with sync 3, or with sans and sync 1");
  if (entry.idle != (firstRowWord == kReturnWord))
    return fail("entry", "idle tiles, and no others, must call a lone return");
  if (entry.idle)
    return Error::success();
  if (!entry.incomingBase || !entry.outgoingBase || entry.incomingCount != 1U)
    return fail("entry", "an active tile must set both bases, and an incoming "
                         "count of 1, for each phase");
  if (!entry.workersDone)
    return fail("entry", "an active tile must wait for its workers");
  return Error::success();
}

/// Handles a `sync` and the call of a row that must follow it.
Error Processor::enterPhase(int zone) {
  Expected<sv::Instruction> following = fetch();
  if (!following)
    return following.takeError();
  uint32_t address = following->value;
  std::optional<AddressRange> rows = loaded.rows.getRangeThatContains(address);
  if (*following != sv::call(sv::kLinkRegister, address) || !rows)
    return fail("entry", "a sync must be followed by a call of a row");
  const uint32_t *words = sram.wordAt(loaded.tile, address);
  if (Error error = checkEntry(zone, words[0]))
    return error;

  set(sv::kLinkRegister, next);
  rowCall = {.address = address,
             .words = {words, size_t(rows->end() - address) / 4},
             .revision = loaded.revision,
             .incomingBase = entry.incomingBase.value_or(0),
             .outgoingBase = entry.outgoingBase.value_or(0),
             .permissions = &loaded.permissions};
  if (setRegisters >> sv::kMovingBaseRegister & 1)
    rowCall.m6 = registers[sv::kMovingBaseRegister];
  phase = phaseNumbers.try_emplace(current, phaseNumbers.size()).first->second;
  entry = {};
  running = false;
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

Error Processor::accessStack(const sv::Instruction &instruction) {
  if (Error error = requireSet(instruction.delta))
    return error;
  uint32_t address = registers[instruction.source] +
                     registers[instruction.delta] + 4 * instruction.value;
  if (address % 4 != 0 || address < sv::kStackBegin || address >= sv::kStackEnd)
    return fail("access",
                llvm::formatv("{0:x} is not a word of the stack", address));
  uint32_t &word = *sram.wordAt(loaded.tile, address);
  if (instruction.opcode == sv::Opcode::Ld32)
    set(instruction.reg, word);
  else
    word = registers[instruction.reg];
  return Error::success();
}

Error Processor::execute(const sv::Instruction &instruction) {
  using enum sv::Opcode;
  auto [opcode, reg, value, source, delta] = instruction;
  if (llvm::is_contained({Add, Shl, Ld32, St32}, opcode))
    if (Error error = requireSet(source))
      return error;
  if (llvm::is_contained({St32, Br, Brz, Put}, opcode))
    if (Error error = requireSet(reg))
      return error;

  switch (opcode) {
  case Setzi:
    set(reg, value);
    break;
  case Add:
    set(reg, registers[source] + value);
    break;
  case Shl:
    set(reg, value < 32 ? registers[source] << value : 0);
    break;
  case Ld32:
  case St32:
    return accessStack(instruction);
  case Call:
    return call(reg, value);
  case Br:
    next = registers[reg];
    break;
  case Brz:
    if (registers[reg] == 0)
      next = value;
    break;
  case Put:
    return put(value, registers[reg]);
  case Sync:
    return enterPhase(value);
  case Sans:
    entry.idle = true;
    break;
  }
  return Error::success();
}

Expected<sv::Instruction> Processor::fetch() {
  current = next;
  if (current % 4 != 0 || !loaded.program.contains(current))
    return fail("program", "control leaves the program");
  if (++executed > kMostInstructions)
    return fail("program", "the program has not ended after " +
                               llvm::Twine(kMostInstructions) +
                               " instructions");
  if (Error error = requireTime(kSupervisorInstructionCycles))
    return error;
  uint32_t word = *sram.wordAt(loaded.tile, current);
  std::optional<sv::Instruction> instruction = sv::decode(word);
  if (!instruction)
    return fail("program",
                llvm::formatv("{0:x8} is not a supervisor instruction", word));
  next += 4;
  stretch.cycles += kSupervisorInstructionCycles;
  stretch.supervisorCycles += kSupervisorInstructionCycles;
  return *instruction;
}

Error Processor::resume(int64_t now) {
  stretchStart = now;
  stretch = {};
  phase.reset();
  for (running = true; running;) {
    Expected<sv::Instruction> instruction = fetch();
    if (!instruction)
      return instruction.takeError();
    if (Error error = execute(*instruction))
      return error;
  }
  return Error::success();
}
