//===- ProgramRunner.cpp - Runs the code of one tile ----------------------===//

#include "ProgramRunner.h"

#include "CallRecorder.h"
#include "tile/Simulator/KernelCalls.h"
#include "tile/Support/Prefetch.h"
#include "tile/Target/ISA/InstructionSet.h"
#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Machine/Instruction.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Endian.h"

using namespace tile;
using namespace tile::sim;
using processor::Mode;
using Kind = processor::Stop::Kind;

/// Code that runs longer is taken to be endless: one call of a kernel, and all
/// else that a tile does in one call of its program.
constexpr int64_t kMostKernelCycles = int64_t{1} << 32;
constexpr int64_t kMostControlCycles = int64_t{1} << 27;
/// The register from which a row may load its outgoing base.
constexpr int kMovingBaseRegister = 6;

ProgramRunner::ProgramRunner(LoadedTile &loaded)
    : loaded(loaded),
      processor(loaded.at(kSramBegin), Mode::Fast, /*onCard=*/true),
      hostRowCall{loaded.tile} {
  processor.setAmpFlags(*loaded.ampFlags);
  processor.leaveBootLoader();
}

void ProgramRunner::beginCall(const CallOptions &callOptions,
                              std::vector<TraceStep> *steps, bool uploads) {
  options = &callOptions;
  trace = steps;
  isUpload = uploads;
  recordings.clear();
  processor.setMode(options->timingOnly ? Mode::TimingOnly : Mode::Fast);
  if (trace && kernelCallSites.empty())
    kernelCallSites = findKernelCalls(*loaded.image, *loaded.debug);
}

void ProgramRunner::clearFigures() {
  kernelCalls = 0;
  patchSites.clear();
  assumedTests.clear();
}

Error ProgramRunner::fail(StringRef rule, const Stop &stop,
                          const llvm::Twine &what) const {
  return breach(rule, loaded.tile,
                llvm::formatv("at {0:x}, {1}", stop.pc, what.str()));
}

//===----------------------------------------------------------------------===//
// Stops
//===----------------------------------------------------------------------===//

static Error describe(const processor::Fault &fault, const LoadedTile &loaded) {
  std::string place = llvm::formatv("at {0:x}", fault.pc);
  if (loaded.findSegment(SegmentKind::Host, fault.pc) && fault.pc % 4 == 0)
    if (auto send = decode(*loaded.wordAt(fault.pc));
        send && send->opcode == Opcode::Send)
      return breach("barrier", loaded.tile,
                    place + ", it sends without having met a barrier");
  const Segment *code = loaded.findSegment(SegmentKind::Routine, fault.pc);
  if (code && code->routine)
    place += " in " + loaded.debug->routines[*code->routine].symbol;
  return breach(fault.rule, loaded.tile,
                llvm::formatv("{0} {1}, cycle {2}: {3}",
                              fault.worker
                                  ? "worker " + std::to_string(*fault.worker)
                                  : "the supervisor",
                              place, fault.cycle, fault.text));
}

Error ProgramRunner::note(const Stop &stop) {
  if (stop.kind == Kind::Sans) {
    waivers += stop.operand + 1;
    return waivers == 1 || !isInProgram()
               ? Error::success()
               : fail("entry", stop, "a sans must waive one barrier");
  }
  if (stop.operand == ipu::csr::kIncomingBase) {
    entry.incomingBase = stop.value;
  } else if (stop.operand == ipu::csr::kOutgoingBase) {
    entry.outgoingBase = stop.value;
    hostRowCall.isOutgoingBaseZero = stop.value == 0;
  } else if (stop.operand == ipu::csr::kIncomingDcount) {
    entry.incomingCount = stop.value;
  }
  return Error::success();
}

Expected<processor::Stop>
ProgramRunner::advance(std::optional<uint32_t> returnAddress,
                       int64_t deadline) {
  while (true) {
    Stop stop = processor.run(
        returnAddress,
        std::max<int64_t>(deadline - processor.getCycle(), 0) + 1);
    bool isLate = stop.kind == Kind::Fault
                      ? processor.getFault().rule == "limit"
                      : stop.cycle > deadline;
    if (isLate)
      return breach(
          "program", loaded.tile,
          deadline == options->mostCycles
              ? "the call lasts more than " + llvm::Twine(deadline) + " cycles"
              : "the code has not ended by cycle " + llvm::Twine(deadline));
    if (stop.kind == Kind::Fault)
      return describe(processor.getFault(), loaded);
    if (stop.kind != Kind::Put && stop.kind != Kind::Sans)
      return stop;
    if (Error error = note(stop))
      return error;
  }
}

//===----------------------------------------------------------------------===//
// Routines
//===----------------------------------------------------------------------===//

Expected<int64_t> ProgramRunner::runCallee(const Stop &call,
                                           const AddressRanges &stores,
                                           int64_t mostCycles) {
  int64_t start = processor.getCycle();
  int64_t deadline = std::min(start + mostCycles, options->mostCycles);
  processor.restrictStores(&stores);
  Stop stop;
  do {
    if (Error error = advance(call.value, deadline).moveInto(stop))
      return error;
  } while (stop.kind == Kind::Call);
  processor.restrictStores(&loaded.programStores);
  if (stop.kind != Kind::Return)
    return fail("program", call, "the callee does not return");
  return stop.cycle - start;
}

Expected<CallFigures> ProgramRunner::runKernel(const Stop &call) {
  // A call that links through another register is not one that the cache knows.
  bool isCached = options->timingOnly &&
                  processor.getRegister(abi::kLinkRegister) == call.value;
  if (isCached)
    if (auto known = timedCalls.replay(processor, options->mostCycles))
      return *known;

  isCached = isCached &&
             loaded.findSegment(SegmentKind::Tables,
                                processor.getRegister(abi::kWorkTableRegister));
  if (isCached)
    timedCalls.begin(processor);
  processor::Counters before = processor.getCounters();
  Expected<int64_t> cycles =
      runCallee(call, loaded.kernelStores, kMostKernelCycles);
  if (!cycles)
    return cycles.takeError();
  const processor::Counters &after = processor.getCounters();
  CallFigures figures{*cycles, after.saturated - before.saturated,
                      after.amp - before.amp,
                      after.inferred != before.inferred};
  if (isCached)
    timedCalls.end(processor, figures);
  return figures;
}

/// Each tile has its own copy of a kernel and its table, so a short call would
/// mostly wait for them, line after line.
static void prefetchCall(const LoadedTile &loaded,
                         const LoadedTile::Extent &code,
                         const processor::Processor &processor) {
  constexpr uint32_t kMostCodeBytes = 512, kFirstBytes = 192;
  constexpr int kUsualOperands = 5;
  prefetch(loaded.at(code.begin),
           loaded.at(std::min(code.end, code.begin + kMostCodeBytes)));
  for (int number = abi::kWorkTableRegister;
       number < abi::kFirstOperandRegister + kUsualOperands; ++number)
    if (uint32_t address = processor.getRegister(number);
        isInSram(address, kFirstBytes))
      prefetch(loaded.at(address), loaded.at(address + kFirstBytes));
  processor.prefetchWorkers();
}

Error ProgramRunner::callKernel(const Stop &call,
                                const LoadedTile::Extent &code) {
  uint32_t kernel = *code.kernel;
  if (!options->timingOnly)
    prefetchCall(loaded, code, processor);
  uint32_t ordinal = kernelCalls++;
  processor::Case *recorded = recordings.lookup(ordinal);
  std::optional<CallRecorder> recorder;
  if (recorded)
    recorder.emplace(loaded, *loaded.findSegment(code.kind, code.begin),
                     processor);

  int64_t start = processor.getCycle();
  CallFigures figures;
  if (Error error = runKernel(call).moveInto(figures))
    return error;

  if (recorded)
    *recorded = recorder->finish(figures.cycles);
  controlCyclesLeft += figures.cycles;
  entry.passedWorkerBarrier = false;
  stretch.calls.push_back({kernel, ordinal, figures.cycles});
  stretch.saturatedValues += figures.saturatedValues;
  if (figures.isUnmeasured)
    stretch.unmeasuredCycles += figures.cycles;
  if (trace)
    trace->push_back(
        {.kind = TraceStep::Kind::Kernel,
         .subject = kernel,
         .call = uint32_t(llvm::lower_bound(kernelCallSites, call.pc) -
                          kernelCallSites.begin()),
         .start = start,
         .end = start + figures.cycles,
         .ampInstructions = figures.ampInstructions});
  return Error::success();
}

/// Checks the row words at `addresses`, which `call` has just stored.
Error ProgramRunner::checkPatches(const Stop &call,
                                  ArrayRef<uint32_t> addresses) {
  llvm::hash_code values = 0;
  for (uint32_t address : addresses) {
    // No patch changes what decides whether the next is allowed, so the word as
    // it was loaded stands for the one that was replaced.
    const Segment &rows = *loaded.findSegment(SegmentKind::Rows, address);
    size_t offset = address - rows.address;
    uint32_t original =
        offset + 4 <= rows.data.size()
            ? llvm::support::endian::read32le(rows.data.data() + offset)
            : 0;
    uint32_t word = *loaded.wordAt(address);
    if (Error error = checkPatch(loaded.tile, original, word))
      return error;
    values = llvm::hash_combine(values, word);
  }
  ++loaded.revision;
  auto [site, isNew] = patchSites.try_emplace(
      call.pc, PatchSite{uint32_t(addresses.size()), values});
  site->second.repeats = !isNew;
  site->second.moves |= site->second.values != values;
  return Error::success();
}

/// A program tests a condition by loading a byte as soon as its workers have
/// ended. If that is at `address`, this lets the test hold and fail by turns.
void ProgramRunner::assumeCondition(uint32_t address) {
  if (!loaded.findSegment(SegmentKind::Program, address))
    return;
  std::optional<ipu::Instruction> load = ipu::decode(*loaded.wordAt(address));
  if (!load || load->getOpcode() != ipu::Opcode::Ldz8 ||
      load->values[1] > abi::kStackRegister)
    return;
  uint32_t condition = processor.getRegister(load->values[1]);
  if (loaded.permissions.writable.contains(condition))
    *loaded.at(condition) = assumedTests[address] ^= true;
}

Error ProgramRunner::callRoutine(const Stop &call) {
  bool hasStored = false;
  llvm::SetVector<uint32_t> patched;
  processor.observeAccesses([&](uint32_t address, uint32_t size, bool isStore) {
    hasStored |= isStore;
    for (uint32_t word = address; isStore && word < address + size; word += 4)
      if (loaded.rows.contains(word))
        patched.insert(word);
  });
  int64_t start = processor.getCycle();
  Expected<int64_t> cycles =
      runCallee(call, loaded.routineStores, kMostControlCycles);
  processor.observeAccesses({});
  if (!cycles)
    return cycles.takeError();
  entry.passedWorkerBarrier = !hasStored;
  if (options->timingOnly)
    assumeCondition(call.value);
  if (patched.empty())
    return Error::success();

  stretch.patchCycles += *cycles;
  if (trace)
    trace->push_back({.kind = TraceStep::Kind::Patch,
                      .subject = uint32_t(patched.size()),
                      .start = start,
                      .end = start + *cycles});
  return checkPatches(call, patched.getArrayRef());
}

void ProgramRunner::addPatchedWords(Report &report) const {
  for (const PatchSite &site : llvm::make_second_range(patchSites))
    (site.moves     ? report.repeatPatchWords
     : site.repeats ? report.rowSharingPatchWords
                    : report.oneTimePatchWords) += site.words;
}

Error ProgramRunner::call(const Stop &stop) {
  if (loaded.isInProgram(stop.operand))
    return Error::success();
  const LoadedTile::Extent *code =
      loaded.findExtent(SegmentKind::Routine, stop.operand);
  if (!code)
    return fail(
        "program", stop,
        llvm::formatv("no kernel or routine is at {0:x}", stop.operand));
  return code->kernel ? callKernel(stop, *code) : callRoutine(stop);
}

//===----------------------------------------------------------------------===//
// Phases
//===----------------------------------------------------------------------===//

Error ProgramRunner::checkEntry(const Stop &sync, uint32_t firstRowWord) const {
  auto refuse = [&](StringRef what) { return fail("entry", sync, what); };
  bool isIdle = waivers != 0;
  if (int(sync.operand) != (isIdle ? ipu::zone::kWaived : ipu::zone::kAllTiles))
    return refuse("a phase starts with sync 3, or with sans and sync 1");
  if (isIdle != (firstRowWord == kReturnWord))
    return refuse("idle tiles, and no others, must call a lone return");
  if (processor.hasActiveWorkers() || (!isIdle && !entry.passedWorkerBarrier))
    return refuse("a tile must wait for its workers");
  if (isIdle)
    return Error::success();
  if (!entry.incomingBase || !entry.outgoingBase || entry.incomingCount != 1U)
    return refuse("an active tile must set both bases, and an incoming count "
                  "of 1, for each phase");
  if (processor.getControlRegister(ipu::csr::kIncomingMux) != kNeutralMux)
    return refuse("the mux has not been made neutral");
  return Error::success();
}

/// The address that is called after `sync`, if it links as a row's call must.
std::optional<uint32_t> ProgramRunner::getCalledRow(const Stop &sync) const {
  uint32_t word = *loaded.wordAt(sync.pc + 4);
  std::optional<ipu::Instruction> call = ipu::decode(word);
  if (!call || (word & ipu::kBundleBit) ||
      call->getOpcode() != ipu::Opcode::Call ||
      call->values[0] != abi::kLinkRegister)
    return std::nullopt;
  return call->values[1];
}

/// The memory that a row at `address` may extend to the end of.
static std::optional<AddressRange> findRows(const LoadedTile &loaded,
                                            uint32_t address, bool isRelay) {
  const Segment *code =
      isRelay ? loaded.findSegment(SegmentKind::Host, address) : nullptr;
  if (!code)
    return loaded.rows.getRangeThatContains(address);
  return AddressRange(code->address, code->address + code->size);
}

/// Handles a `sync` and the call of a row that must follow it.
Error ProgramRunner::enterPhase(const Stop &sync) {
  std::optional<uint32_t> address = getCalledRow(sync);
  std::optional<AddressRange> rows =
      address ? findRows(loaded, *address, !isInProgram()) : std::nullopt;
  if (!rows)
    return fail("entry", sync, "a sync must be followed by a call of a row");
  const uint32_t *words = loaded.wordAt(*address);
  if (Error error = checkEntry(sync, words[0]))
    return error;

  wait = Wait::Internal;
  next = sync.pc + 8;
  processor.setRegister(abi::kLinkRegister, next);
  rowCall = {.address = *address,
             .words = {words, size_t(rows->end() - *address) / 4},
             .revision = loaded.revision,
             .incomingBase = entry.incomingBase.value_or(0),
             .outgoingBase = entry.outgoingBase.value_or(0),
             .m6 = processor.getRegister(kMovingBaseRegister),
             .permissions = isInProgram() ? &loaded.permissions
                                          : &loaded.relayPermissions};
  if (isInProgram())
    phase = llvm::lower_bound(loaded.phaseSites, sync.pc) -
            loaded.phaseSites.begin();
  if (waivers == 0)
    hostRowCall.isOutgoingBaseZero = false;
  return Error::success();
}

//===----------------------------------------------------------------------===//
// From barrier to barrier
//===----------------------------------------------------------------------===//

Error ProgramRunner::runProgram(int64_t now) {
  processor.restrictStores(&loaded.programStores);
  processor.start(next, now);
  Stop stop;
  while (true) {
    int64_t deadline = std::min(now + controlCyclesLeft, options->mostCycles);
    if (Error error = advance(programLink, deadline).moveInto(stop))
      return error;
    if (stop.kind == Kind::Halt || stop.kind == Kind::Return)
      break;
    if (!loaded.isInProgram(stop.pc))
      return fail("program", stop, "control has left the program");
    if (stop.kind != Kind::Call)
      break;
    if (Error error = call(stop))
      return error;
  }
  stretch.cycles = stop.cycle - now;
  controlCyclesLeft -= stretch.cycles;
  if (stop.kind == Kind::Sync)
    return enterPhase(stop);
  if (stop.kind == Kind::Halt)
    wait = Wait::Halted;
  next = *std::exchange(programLink, std::nullopt);
  entry = {};
  return Error::success();
}

void ProgramRunner::enterProgram(const Stop &call) {
  next = call.operand;
  programLink = call.value;
  controlCyclesLeft = kMostControlCycles;
  patchSites.clear();
  assumedTests.clear();
  entry = {};
}

void ProgramRunner::prefetch() const {
  constexpr uint32_t kProgramBytes = 128;
  if (isInSram(next, kProgramBytes))
    tile::prefetch(loaded.at(next), loaded.at(next + kProgramBytes));
  tile::prefetch(loaded.at(abi::kArgumentsBegin), loaded.at(abi::kFramesBegin));
  tile::prefetch(loaded.extents.data(),
                 loaded.extents.data() + loaded.extents.size());
  tile::prefetch(loaded.rows.begin(), loaded.rows.end());
  tile::prefetch(loaded.phaseSites.data(),
                 loaded.phaseSites.data() + loaded.phaseSites.size());
  processor.prefetchSupervisor();
}

Error ProgramRunner::resume(int64_t now) {
  stretch.calls.clear();
  stretch = {.calls = std::move(stretch.calls)};
  while (wait == Wait::None) {
    bool wasInProgram = isInProgram();
    if (Error error = wasInProgram ? runProgram(now) : runHostProgram())
      return error;
    if (!wasInProgram)
      stretch.hostCycles += processor.getCycle();
    if (!wasInProgram && isInProgram() && stretch.cycles > 0)
      return breach("program", loaded.tile,
                    "the program runs again with no barrier between");
  }
  return Error::success();
}

void ProgramRunner::passBarrier() {
  if (waivers > 0)
    --waivers;
  if (waivers > 0)
    return;
  wait = Wait::None;
  entry = {};
  phase.reset();
  rowCall = {};
}
