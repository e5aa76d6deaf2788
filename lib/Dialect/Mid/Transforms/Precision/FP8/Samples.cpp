//===- Samples.cpp - Reads the data that calibration runs on --------------===//

#include "Samples.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/Transforms/Recipes.h"
#include "tile/HostData/RecipeRunner.h"
#include "tile/HostData/TensorOps.h"
#include "tile/HostData/WeightFiles.h"
#include "tile/Support/Error.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
struct NamedValue {
  Value value;
  std::string name;
  /// What numpy.savez calls an input that it was given by position.
  std::string alias;
  /// The entry point whose input it is, if there are several.
  std::optional<size_t> entry;
};
} // namespace

static bool isElided(ConstantOp constant) {
  auto resource =
      dyn_cast_or_null<DenseResourceElementsAttr>(constant.getValueAttr());
  return resource ? !resource.getRawHandle().getBlob() : !constant.getValue();
}

static std::vector<NamedValue> findNamedValues(func::FuncOp function) {
  std::vector<NamedValue> values;
  int numInputs = 0;
  for (BlockArgument argument : function.getArguments()) {
    unsigned position = argument.getArgNumber();
    auto name = function.getArgAttrOfType<StringAttr>(
        position, MidDialect::NameAttrHelper::getNameStr());
    std::string alias =
        isParameter(argument) ? "" : "arr_" + std::to_string(numInputs++);
    values.push_back({argument,
                      name ? name.str() : "arg" + std::to_string(position),
                      alias});
  }
  for (auto [number, entry] :
       llvm::enumerate(getEntryPoints(function->getParentOfType<ModuleOp>()))) {
    numInputs = 0;
    for (unsigned position : entry.arguments)
      if (position < values.size() && !isParameter(values[position].value)) {
        values[position].alias = "arr_" + std::to_string(numInputs++);
        values[position].entry = number;
      }
  }
  Provided provided = getProvided(function);
  auto addSource = [&](Operation *op) {
    if (auto argument = dyn_cast<ArgumentOp>(op))
      values.push_back({argument, argument.getName().str()});
    else if (auto constant = dyn_cast<ConstantOp>(op);
             constant && isElided(constant) &&
             !provided.contains(constant.getNameAttr()))
      values.push_back({constant, constant.getName().str()});
  };
  function.walk(addSource);
  if (RecipeOp recipe = findRecipe(function))
    recipe.walk(addSource);
  return values;
}

/// Refuses what the host would refuse to narrow when the program runs.
static llvm::Error checkCasts(Value value, const HostTensor &tensor) {
  for (Operation *user : value.getUsers()) {
    if (!isa<CastOp, StackOp, ViewOp>(user))
      continue;
    Value result = user->getResult(0);
    ScalarType type = describeValue(result).type;
    if (llvm::Error error = type == tensor.type ? checkCasts(result, tensor)
                                                : checkNarrowing(tensor, type))
      return error;
  }
  return llvm::Error::success();
}

/// Adds to `tensors` what `archive` holds as `key`, as the value of `value`.
template <typename Archive>
static llvm::Error readValue(Archive &archive, StringRef path, StringRef key,
                             Value value, ValueTensors &tensors) {
  llvm::Expected<HostTensor> given = archive.read(key);
  if (!given)
    return given.takeError();
  HostTensor form = describeValue(value);
  HostTensor &tensor = tensors[value];
  llvm::Error error =
      conformTensor(*given, form.type, form.shape).moveInto(tensor);
  if (!error)
    error = checkCasts(value, tensor);
  return addContext(std::move(error), path + ": '" + key + "'");
}

static llvm::Expected<ValueTensors> readWeights(ArrayRef<std::string> paths,
                                                ArrayRef<NamedValue> values,
                                                Location location) {
  auto weights = WeightFiles::open(
      paths, llvm::map_to_vector(
                 values, [](const NamedValue &each) { return each.name; }));
  if (!weights)
    return weights.takeError();
  for (const std::string &warning : weights->getWarnings())
    emitWarning(location, warning);
  ValueTensors tensors;
  for (const auto &[value, name, alias, entry] : values)
    if (!value.use_empty() && weights->contains(name))
      if (llvm::Error error =
              readValue(*weights, weights->getPath(name), name, value, tensors))
        return error;
  return tensors;
}

/// Completes `tensors`, which hold the weights, from the archive at `path`.
static llvm::Error readValues(StringRef path, ArrayRef<NamedValue> values,
                              ValueTensors &tensors) {
  auto archive = TensorArchive::open(path);
  if (!archive)
    return archive.takeError();
  for (const auto &[value, name, alias, entry] : values) {
    StringRef key = (*archive)->contains(name) || alias.empty() ? name : alias;
    if (!value.use_empty() && (*archive)->contains(key))
      if (llvm::Error error = readValue(**archive, path, key, value, tensors))
        return error;
  }
  for (const NamedValue &input : values)
    if (!input.value.use_empty() && !tensors.contains(input.value))
      return makeError("neither {0} nor the weights give a value for '{1}'",
                       path, input.name);
  return llvm::Error::success();
}

/// A sample is for each entry point that it has the inputs of, and at least
/// one.
static llvm::Error readSample(StringRef path, ArrayRef<NamedValue> values,
                              ValueTensors &tensors) {
  std::map<std::optional<size_t>, std::vector<NamedValue>> byEntry;
  for (const NamedValue &value : values)
    byEntry[value.entry].push_back(value);
  if (llvm::Error error = readValues(path, byEntry[std::nullopt], tensors))
    return error;
  byEntry.erase(std::nullopt);

  std::string problems;
  bool suitsSome = byEntry.empty();
  for (ArrayRef<NamedValue> inputs : llvm::make_second_range(byEntry)) {
    ValueTensors more = tensors;
    if (llvm::Error error = readValues(path, inputs, more)) {
      problems += "\n  " + toString(std::move(error));
      continue;
    }
    tensors = std::move(more);
    suitsSome = true;
  }
  return suitsSome ? llvm::Error::success()
                   : makeError("{0} suits no entry point:{1}", path, problems);
}

/// Adds what the recipe provides to each sample. One that has the same sources
/// as the sample before it shares its tensors too.
static llvm::Error prepare(func::FuncOp function, RecipeOp op,
                           MutableArrayRef<ValueTensors> samples) {
  Recipe recipe = getRecipe(op);
  RecipeSources last;
  llvm::StringMap<HostTensor> provided;
  auto provide = [&](const RecipeStep &step, const HostTensor &tensor) {
    provided[step.text] = keep(tensor);
    return llvm::Error::success();
  };
  for (ValueTensors &tensors : samples) {
    RecipeSources sources;
    for (auto [number, step] : llvm::enumerate(*op.getBody()))
      if (recipe[number].kind == RecipeStep::Kind::Source && !step.use_empty())
        sources[number] = tensors.at(step.getResult(0));
    auto isSame = [](const auto &first, const auto &second) {
      return first.second.bytes.data() == second.second.bytes.data();
    };
    if (provided.empty() || !std::ranges::equal(sources, last, isSame))
      if (llvm::Error error = runRecipe(
              recipe, sources, std::vector(recipe.size(), true), provide))
        return error;
    last = std::move(sources);
    for (auto constant : function.getOps<ConstantOp>()) {
      if (!provided.contains(constant.getName()))
        continue;
      HostTensor &tensor = tensors[constant] = provided[constant.getName()];
      if (llvm::Error error = checkCasts(constant, tensor))
        return addContext(std::move(error), "'" + constant.getName() + "'");
    }
  }
  return llvm::Error::success();
}

llvm::Expected<std::vector<ValueTensors>>
mid::readSamples(func::FuncOp function, ArrayRef<std::string> samples,
                 ArrayRef<std::string> weights) {
  std::vector<NamedValue> values = findNamedValues(function);
  llvm::Expected<ValueTensors> shared =
      readWeights(weights, values, function.getLoc());
  if (!shared)
    return shared.takeError();
  std::vector<ValueTensors> all(samples.size(), *shared);
  for (auto [path, tensors] : llvm::zip_equal(samples, all))
    if (llvm::Error error = readSample(path, values, tensors))
      return error;
  if (RecipeOp recipe = findRecipe(function))
    if (llvm::Error error = prepare(function, recipe, all))
      return error;
  return all;
}
