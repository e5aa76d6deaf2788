//===- LoadedProgram.cpp - A package to call with host tensors ------------===//

#include "tile/Runtime/LoadedProgram.h"

#include "Passes.h"
#include "TensorList.h"

#include "tile/HostData/TensorOps.h"
#include "tile/Runtime/ProgramState.h"
#include "tile/Support/Error.h"
#include "tile/Support/Json.h"

using namespace tile;

LoadedProgram::LoadedProgram(Package package) : package(std::move(package)) {}
LoadedProgram::~LoadedProgram() = default;

const Card &LoadedProgram::getCard() const { return driver->getCard(); }

llvm::Expected<std::unique_ptr<LoadedProgram>>
LoadedProgram::load(Package package) {
  std::unique_ptr<LoadedProgram> program(new LoadedProgram(std::move(package)));
  const Package &kept = program->package;
  if (auto error = Driver::load(kept).moveInto(program->driver))
    return error;
  program->state = std::make_unique<ProgramState>(kept, *program->driver);
  program->provided = findProvided(kept);
  program->changed.assign(kept.recipe.size(), true);
  if (auto error =
          listSignatures(kept, program->provided).moveInto(program->signatures))
    return error;
  return program;
}

llvm::Error LoadedProgram::selectEntry(StringRef name) {
  llvm::Expected<unsigned> number = findEntry(package.entries, name);
  if (!number)
    return number.takeError();
  hasResults &= std::exchange(entry, *number) == *number;
  return llvm::Error::success();
}

std::vector<const TensorInfo *> LoadedProgram::getOtherParameters() const {
  return findOtherParameters(signatures, entry);
}

/// The recipe has run by now, and left out only what this entry cannot read.
bool LoadedProgram::isNeeded(const Binding &binding) const {
  return binding.position ? package.takes(entry, binding)
                          : !provided.contains(binding.name);
}

llvm::Error LoadedProgram::upload(const Binding &binding,
                                  const HostTensor &tensor) {
  llvm::Expected<PackedFile> file = packPasses(package.passes, binding, tensor);
  if (!file)
    return file.takeError();
  ArrayRef<Binding> weights = package.weights;
  if (!std::less()(&binding, weights.begin()) &&
      std::less()(&binding, weights.end())) {
    if (auto error =
            driver->writeWeight(&binding - weights.data(), file->bytes))
      return error;
  } else {
    driver->writeInput(&binding - package.inputs.data(),
                       std::move(file->bytes));
  }
  uploaded[&binding] = file->saturated;
  if (file->vanished)
    vanished.insert(binding.name);
  return llvm::Error::success();
}

llvm::Error LoadedProgram::uploadProvided() {
  auto provide = [&](const RecipeStep &step, const HostTensor &tensor) {
    vanished.erase(step.text);
    for (const Binding *binding : provided.at(step.text))
      if (llvm::Error error = upload(*binding, tensor))
        return addContext(std::move(error), "'" + step.text + "'");
    return llvm::Error(llvm::Error::success());
  };
  // Steps wait for the parameters that only other entry points take.
  std::vector<bool> waiting(changed.size());
  for (const TensorInfo *other : getOtherParameters())
    for (uint32_t source : other->sources)
      waiting[source] = !sources.contains(source);
  std::vector<bool> wanted = findDependents(package.recipe, changed);
  for (auto [step, waits] :
       llvm::enumerate(findDependents(package.recipe, waiting)))
    wanted[step] = wanted[step] && !waits;
  llvm::Error error = runRecipe(package.recipe, sources, wanted, provide);
  // Those stay due, so that a call which needs them fails until they are set.
  if (!error)
    changed = std::move(waiting);
  return error;
}

/// Whether the steps that read the step `source` see only indices in range.
static bool readsInBounds(const HostTensor &tensor, const Recipe &recipe,
                          uint32_t source, int64_t bound) {
  return llvm::all_of(recipe, [&](const RecipeStep &step) {
    return !llvm::is_contained(step.operands, source) ||
           (step.kind == RecipeStep::Kind::View &&
            getNumElements(step.shape) <= kMostRecipeElements &&
            !llvm::errorToBool(checkIndices(
                applyView(tensor, step.view, tensor.type), bound)));
  });
}

/// Elements that no binding and no step takes may be anything.
static llvm::Error checkUsedIndices(const HostTensor &tensor,
                                    const TensorInfo &info,
                                    const Package &package) {
  llvm::Error error = checkIndices(tensor, *info.indexBound);
  auto isReadInBounds = [&](uint32_t source) {
    return readsInBounds(tensor, package.recipe, source, *info.indexBound);
  };
  auto isInBounds = [&](const Binding *binding) {
    if (binding->slices.empty() && !info.sources.empty())
      return true;
    std::optional<PackedFile> file =
        llvm::expectedToOptional(packPasses(package.passes, *binding, tensor));
    if (!file)
      return false;
    int64_t size = file->bytes.size() / getByteSize(binding->deviceType);
    return !llvm::errorToBool(checkIndices(
        {binding->deviceType, {size}, file->bytes}, *info.indexBound));
  };
  if (!error || !llvm::all_of(info.bindings, isInBounds) ||
      !llvm::all_of(info.sources, isReadInBounds))
    return error;
  llvm::consumeError(std::move(error));
  return llvm::Error::success();
}

llvm::Expected<HostTensor> LoadedProgram::setInput(const TensorInfo &info,
                                                   const HostTensor &tensor) {
  auto fail = [&](llvm::Error error) {
    return addContext(std::move(error), "'" + info.name + "'");
  };
  llvm::Expected<HostTensor> typed =
      conformTensor(tensor, info.type, info.shape, info.kind);
  if (!typed)
    return fail(typed.takeError());
  if (info.indexBound && !isFloat(info.type))
    if (llvm::Error error = checkUsedIndices(*typed, info, package))
      return fail(std::move(error));
  vanished.erase(info.name);
  if (hasVanished(tensor, *typed))
    vanished.insert(info.name);
  for (const Binding *binding : info.bindings)
    if (!binding->slices.empty())
      if (llvm::Error error = upload(*binding, *typed))
        return fail(std::move(error));
  if (!info.position)
    if (llvm::Error error = state->setElided(info.name, *typed))
      return error;
  for (uint32_t source : info.sources) {
    sources[source] = keep(*typed);
    changed[source] = true;
  }
  return typed;
}

/// Hands over what the package itself holds or computes, and checks that
/// nothing else is missing.
llvm::Error LoadedProgram::beginCall() {
  if (llvm::Error error = uploadProvided())
    return error;
  for (const Binding &binding :
       llvm::concat<Binding>(package.inputs, package.weights)) {
    if (binding.slices.empty() || uploaded.contains(&binding) ||
        !isNeeded(binding))
      continue;
    if (binding.data.empty())
      return makeError("'{0}' has not been set", binding.name);
    if (llvm::Error error = upload(binding, getData(binding)))
      return addContext(std::move(error), "'" + binding.name + "'");
  }
  return state->beginCall();
}

llvm::Expected<Report> LoadedProgram::call(CallOptions options) {
  hasResults = false;
  if (!options.timingOnly)
    if (llvm::Error error = beginCall())
      return error;
  options.entry = entry;
  llvm::Expected<Report> report = driver->call(options);
  hasResults = report && !options.timingOnly;
  if (hasResults)
    state->finishCall();
  return report;
}

llvm::Error LoadedProgram::listHostCalls(
    function_ref<llvm::Error(const HostCall &, ArrayRef<uint8_t>)> visit) {
  if (llvm::Error error = beginCall())
    return error;
  state->finishCall();
  return driver->listCalls(entry, visit);
}

llvm::Error
LoadedProgram::takeHostOutputs(std::vector<std::vector<uint8_t>> files,
                               ArrayRef<std::vector<uint8_t>> statusFiles) {
  hasResults = false;
  llvm::Error error = driver->takeOutputs(entry, std::move(files), statusFiles);
  hasResults = !error;
  return error;
}

llvm::Expected<HostTensor> LoadedProgram::getResult(size_t result) const {
  if (!hasResults)
    return makeError("no call has computed the results");
  const TensorInfo &info = getResults()[result];
  std::vector<uint8_t> bytes(getNumElements(info.shape) *
                             getByteSize(info.type));
  for (const Binding *binding : info.bindings)
    if (llvm::Error error = unpackPasses(
            package, *driver, binding - package.outputs.data(), bytes))
      return addContext(std::move(error), "'" + info.name + "'");
  return HostTensor::own(info.type, info.shape, std::move(bytes), info.kind);
}

int64_t LoadedProgram::countSaturated() const {
  return llvm::sum_of(llvm::make_second_range(uploaded), int64_t{0});
}

std::vector<std::string>
LoadedProgram::getWarnings(const Report &report) const {
  std::vector<std::string> warnings;
  if (int64_t onHost = countSaturated(); onHost + report.saturatedValues > 0)
    warnings.push_back(
        llvm::formatv("{0} values saturated as the host narrowed "
                      "them, and {1} in FP8 on the card",
                      onHost, report.saturatedValues));
  for (const std::string &name : vanished)
    warnings.push_back("'" + name +
                       "' became all zeros as the host narrowed it");
  state->addWarnings(warnings);
  if (report.assumesTrips)
    warnings.push_back("without data, each loop whose trips depend on it was "
                       "timed for one trip");
  return warnings;
}

Json LoadedProgram::toJson(const Report &report) const {
  Json json = report.toJson();
  if (!package.entries.empty())
    json["entry"] = package.entries[entry].name;
  json["host_saturated_values"] = countSaturated();
  json["warnings"] = getWarnings(report);
  return json;
}

bool LoadedProgram::usesFp8() const {
  return llvm::any_of(package.debug.routines, [](const RoutineInfo &routine) {
    return StringRef(routine.label).ends_with("_f8");
  });
}

static void describeKernels(const Package &package, llvm::raw_ostream &os) {
  struct Use {
    uint32_t bytes = 0;
    int tiles = 0;
  };
  std::vector<Use> uses(package.debug.routines.size());
  for (const TileImage &image : package.tiles)
    for (const Segment &segment : image.segments)
      if (segment.routine)
        uses[*segment.routine] = {segment.size,
                                  uses[*segment.routine].tiles + 1};
  for (auto [routine, use] : llvm::zip_equal(package.debug.routines, uses)) {
    if (!routine.isKernel() || use.tiles == 0)
      continue;
    os << "kernel ";
    os.write_escaped(routine.label) << " (@";
    os.write_escaped(routine.symbol)
        << llvm::formatv("): {0} bytes on {1} tile{2}\n", use.bytes, use.tiles,
                         use.tiles == 1 ? "" : "s");
  }
}

void LoadedProgram::describe(llvm::raw_ostream &os) const {
  describeSignatures(package.entries, signatures, state->getTensors(), os);
  if (!provided.empty())
    os << "computed at upload: " << provided.size() << " tensors\n";
  if (package.passes.getCount() > 1)
    os << "batch passes: " << package.passes.getCount() << '\n';
  os << "tiles: " << package.tiles.size() << '\n';
  os << "phases: " << package.debug.phases.size() << '\n';
  for (const std::string &grid : package.debug.grids)
    os << "grid: " << grid << '\n';
  describeKernels(package, os);
}
