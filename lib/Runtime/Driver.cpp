//===- Driver.cpp - Host calls, from the files of bindings ----------------===//

#include "Driver.h"

#include "Status.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/Sequence.h"

using namespace tile;
using llvm::Error;
using llvm::Expected;
using CallKind = HostCall::Kind;
using PartKind = FilePart::Kind;

static const FilePart *findPart(const HostFile &file, PartKind kind,
                                size_t index = 0) {
  auto part = llvm::find_if(file.parts, [&](const FilePart &other) {
    return other.kind == kind && other.index == index;
  });
  return part == file.parts.end() ? nullptr : &*part;
}

/// Empty if `file` has no such part.
static ArrayRef<uint8_t> getPart(const HostFile &file, ArrayRef<uint8_t> bytes,
                                 PartKind kind, size_t index = 0) {
  const FilePart *part = findPart(file, kind, index);
  return part ? bytes.slice(part->offset, part->size) : ArrayRef<uint8_t>();
}

/// Checks that a call carries each binding that a tile has.
static Error checkCarried(const Package &package) {
  auto check = [&](CallKind kind, unsigned entry, HostFile HostCall::*file,
                   PartKind partKind) -> Error {
    const HostCall *call = package.hostExchange.findCall(kind, entry);
    for (auto [index, binding] : llvm::enumerate(package.getBindings(partKind)))
      if (!binding.slices.empty() &&
          (partKind != PartKind::Input || package.takes(entry, binding)) &&
          (partKind != PartKind::Output || package.gives(entry, binding)) &&
          !(call && findPart(call->*file, partKind, index)))
        return makeError("no host call carries '{0}'", binding.name);
    return Error::success();
  };
  for (unsigned entry : llvm::seq<unsigned>(package.getNumEntries())) {
    if (!package.hostExchange.findCall(CallKind::Run, entry))
      return makeError("no host call runs entry point {0}", entry);
    if (Error error =
            check(CallKind::Run, entry, &HostCall::input, PartKind::Input))
      return error;
    if (Error error =
            check(CallKind::Run, entry, &HostCall::output, PartKind::Output))
      return error;
  }
  if (Error error =
          check(CallKind::Initialize, 0, &HostCall::input, PartKind::Weight))
    return error;
  if (Error error =
          check(CallKind::WriteState, 0, &HostCall::input, PartKind::State))
    return error;
  return check(CallKind::ReadState, 0, &HostCall::output, PartKind::State);
}

Driver::Driver(const Package &package, Card card)
    : package(package), card(std::move(card)), inputs(package.inputs.size()),
      state(package.state.size()) {}

Expected<std::unique_ptr<Driver>> Driver::load(const Package &package) {
  Expected<Card> card = Card::load(package);
  if (!card)
    return card.takeError();
  if (Error error = checkCarried(package))
    return error;
  return std::unique_ptr<Driver>(new Driver(package, std::move(*card)));
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

Error Driver::writeWeight(size_t binding, ArrayRef<uint8_t> file) {
  if (package.weights[binding].slices.empty())
    return Error::success();
  const HostCall &call = *findCall(CallKind::Initialize);
  if (!weights)
    if (Error error = WeightFile::create(package, call, card).moveInto(weights))
      return error;
  areWeightsNew = true;
  weights->write(findPart(call.input, PartKind::Weight, binding)->offset, file);
  return Error::success();
}

void Driver::writeState(size_t binding, std::vector<uint8_t> file) {
  state[binding] = std::move(file);
  isStateNew |= !package.state[binding].slices.empty();
}

void Driver::writeInput(size_t binding, std::vector<uint8_t> file) {
  inputs[binding] = std::move(file);
}

/// What has not been written is zero.
std::vector<uint8_t> Driver::joinFiles(const HostCall &call,
                                       int64_t pass) const {
  std::vector<uint8_t> joined = makeBlankInput(call);
  for (const FilePart &part : call.input.parts) {
    if (part.kind != PartKind::Input && part.kind != PartKind::State)
      continue;
    ArrayRef<uint8_t> file =
        (part.kind == PartKind::Input ? inputs : state)[part.index];
    if (!file.empty())
      llvm::copy(file.slice(pass * part.size % file.size(), part.size),
                 joined.data() + part.offset);
  }
  return joined;
}

ArrayRef<uint8_t> Driver::readOutput(size_t binding, int64_t pass) const {
  return getPart(lastRun->output, outputs[pass], PartKind::Output, binding);
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// Completes the host's copy of the state.
Error Driver::fetchState() {
  const HostCall *call = findCall(CallKind::ReadState);
  auto isMissing = [&](const FilePart &part) {
    return part.kind == PartKind::State && state[part.index].empty();
  };
  if (!call || llvm::none_of(call->output.parts, isMissing))
    return Error::success();
  Expected<std::vector<uint8_t>> file = card.call(*call, joinFiles(*call));
  if (!file)
    return file.takeError();
  for (const FilePart &part : call->output.parts)
    if (isMissing(part))
      state[part.index] = ArrayRef(*file).slice(part.offset, part.size).vec();
  return Error::success();
}

Expected<ArrayRef<uint8_t>> Driver::readState(size_t binding) {
  if (Error error = state[binding].empty() ? fetchState() : Error::success())
    return error;
  return state[binding];
}

Error Driver::upload() {
  if (areWeightsNew)
    if (Error error =
            card.call(*findCall(CallKind::Initialize), *weights).takeError())
      return error;
  areWeightsNew = false;
  if (!isStateNew)
    return Error::success();
  if (Error error = fetchState())
    return error;
  const HostCall &call = *findCall(CallKind::WriteState);
  if (Error error = card.call(call, joinFiles(call)).takeError())
    return error;
  isStateNew = false;
  return Error::success();
}

/// The error for a fault that the last run's `output` reports. It may hold only
/// flags, and then `readStatus` gives the output of the call that tells more.
Error Driver::checkFaults(
    ArrayRef<uint8_t> output,
    function_ref<Expected<std::vector<uint8_t>>(const HostCall &)> readStatus)
    const {
  ArrayRef<uint8_t> flags =
      getPart(lastRun->output, output, PartKind::FaultFlags);
  if (llvm::all_of(flags, std::logical_not()))
    return checkStatus(package,
                       getPart(lastRun->output, output, PartKind::Status));
  if (const HostCall *call = findCall(CallKind::ReadStatus)) {
    Expected<std::vector<uint8_t>> file = readStatus(*call);
    if (!file)
      return file.takeError();
    if (Error error = checkStatus(
            package, getPart(call->output, *file, PartKind::Status)))
      return error;
  }
  return makeError("the card flags a fault, but no tile's status names one");
}

Expected<Report> Driver::runPasses(Card &target, const CallOptions &options) {
  lastRun = findCall(CallKind::Run, options.entry);
  outputs.clear();
  if (options.trace)
    options.trace->clear();
  target.clearReport();
  for (int64_t pass : llvm::seq(package.passes.getCount())) {
    Expected<std::vector<uint8_t>> output =
        target.call(*lastRun, joinFiles(*lastRun, pass), options);
    if (!output)
      return output.takeError();
    if (options.timingOnly)
      continue;
    if (Error error = checkFaults(*output, [&](const HostCall &call) {
          return target.call(call, joinFiles(call));
        }))
      return error;
    outputs.push_back(std::move(*output));
  }
  return target.getReport();
}

/// The report of a call, which leaves the state as it was.
Expected<Report> Driver::rehearse(const CallOptions &options) {
  CallOptions plain{.timingOnly = true,
                    .mostCycles = options.mostCycles,
                    .entry = options.entry};
  Expected<Report> report = call(plain);
  if (!report || !report->assumesTrips || options.timingOnly)
    return report;
  if (Error error = fetchState())
    return error;
  std::vector<std::vector<uint8_t>> before = state;
  plain.timingOnly = false;
  report = call(plain);
  for (auto [binding, file] : llvm::enumerate(before))
    writeState(binding, std::move(file));
  return report;
}

Expected<Report> Driver::call(const CallOptions &options) {
  if (options.longestCalls && !options.rehearsal) {
    // Only a whole call tells which of a kernel's calls is the longest.
    Expected<Report> rehearsal = rehearse(options);
    if (!rehearsal)
      return rehearsal;
    CallOptions recording = options;
    recording.rehearsal = &*rehearsal;
    options.longestCalls->clear();
    return call(recording);
  }
  if (!options.timingOnly) {
    if (Error error = upload())
      return error;
    for (auto [binding, file] : llvm::zip_equal(package.state, state))
      if (!binding.slices.empty())
        file.clear();
  } else if (!state.empty()) {
    // Even without data, kernels store integers.
    Expected<Card> spare = Card::load(package);
    return spare ? runPasses(*spare, options) : spare.takeError();
  }
  return runPasses(card, options);
}

//===----------------------------------------------------------------------===//
// A card elsewhere
//===----------------------------------------------------------------------===//

Error Driver::listCalls(
    unsigned entry,
    function_ref<Error(const HostCall &, ArrayRef<uint8_t>)> visit) {
  if (weights) {
    weights->prepareAll();
    if (Error error =
            visit(*findCall(CallKind::Initialize), weights->getBytes()))
      return error;
  }
  if (Error error = fetchState())
    return error;
  if (const HostCall *call = findCall(CallKind::WriteState))
    if (Error error = visit(*call, joinFiles(*call)))
      return error;
  const HostCall &run = *findCall(CallKind::Run, entry);
  for (int64_t pass : llvm::seq(package.passes.getCount()))
    if (Error error = visit(run, joinFiles(run, pass)))
      return error;
  const HostCall *call = findCall(CallKind::ReadStatus);
  if (call && findPart(run.output, PartKind::FaultFlags))
    return visit(*call, joinFiles(*call));
  return Error::success();
}

Error Driver::takeOutputs(unsigned entry,
                          std::vector<std::vector<uint8_t>> files,
                          ArrayRef<std::vector<uint8_t>> statusFiles) {
  lastRun = findCall(CallKind::Run, entry);
  outputs = std::move(files);
  for (auto [pass, output] : llvm::enumerate(outputs))
    if (Error error = checkFaults(
            output,
            [&](const HostCall &call) -> Expected<std::vector<uint8_t>> {
              if (statusFiles.empty())
                return makeError("the card flags a fault; give the output file "
                                 "of '{0}' too, which names it",
                                 call.name);
              return statusFiles[pass];
            }))
      return error;
  return Error::success();
}
