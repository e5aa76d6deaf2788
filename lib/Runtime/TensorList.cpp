//===- TensorList.cpp - The tensors that a package's caller sees ----------===//

#include "TensorList.h"

#include "tile/HostData/WeightFiles.h"
#include "tile/Support/Error.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"

#include <climits>

using namespace tile;
using Kind = RecipeStep::Kind;

static llvm::Error checkSize(StringRef name, ScalarType type,
                             ArrayRef<int64_t> shape) {
  uint64_t bytes = getByteSize(type);
  for (uint64_t extent : shape)
    bytes = llvm::SaturatingMultiply(bytes, extent);
  if (bytes > kMostHostBytes)
    return makeError("'{0}' takes more than {1} bytes on the host", name,
                     kMostHostBytes);
  return llvm::Error::success();
}

namespace {
/// Gathers the uses of each tensor.
class TensorList {
public:
  /// `dims` is the list of `passes` for these tensors.
  TensorList(const BatchPasses &passes, ArrayRef<int32_t> dims)
      : passes(passes), dims(dims) {}

  /// Leaves out a constant that the package holds.
  llvm::Error add(const Binding &binding, bool isParameter);
  /// The initial value of `state`, if the package lacks it.
  llvm::Error addInitial(const Binding &state);
  /// `use` has at most one binding or source.
  llvm::Error add(TensorInfo use);
  std::vector<TensorInfo> take();

private:
  const BatchPasses &passes;
  ArrayRef<int32_t> dims;
  std::vector<TensorInfo> infos;
  /// An argument or result is known by its position, and a constant by its
  /// name.
  std::map<std::pair<std::optional<unsigned>, std::string>, size_t> numbers;
};
} // namespace

llvm::Error TensorList::add(const Binding &binding, bool isParameter) {
  if (!binding.data.empty())
    return checkSize(binding.name, binding.hostType, binding.getHostShape());
  // An input on the left of a product is an activation, not a weight.
  bool isWeight =
      isParameter || binding.layout.order.kind != StorageOrder::Kind::Left;
  return add({.name = binding.name,
              .position = binding.position,
              .type = binding.hostType,
              .shape = passes.getWholeShape(
                  binding.getHostShape(),
                  BatchPasses::findDim(dims, binding.position)),
              .isParameter = isParameter,
              .kind = binding.numberKind,
              .indexBound = binding.indexBound,
              .fanIn = isWeight ? binding.fanIn : 0,
              .bindings = {&binding}});
}

llvm::Error TensorList::addInitial(const Binding &state) {
  if (!state.data.empty())
    return checkSize(state.name, state.hostType, state.getHostShape());
  return add({.name = state.name,
              .type = state.hostType,
              .shape = Shape(state.getHostShape()),
              .isParameter = true,
              .kind = state.numberKind});
}

llvm::Error TensorList::add(TensorInfo use) {
  if (llvm::Error error = checkSize(use.name, use.type, use.shape))
    return error;
  auto [known, isNew] = numbers.try_emplace(
      {use.position, use.position ? "" : use.name}, infos.size());
  if (isNew) {
    infos.push_back(std::move(use));
    return llvm::Error::success();
  }
  TensorInfo &info = infos[known->second];
  if (info.type != use.type || info.kind != use.kind || info.shape != use.shape)
    return makeError("the bindings of '{0}' disagree on its type", use.name);
  if (use.indexBound)
    info.indexBound =
        std::min(*use.indexBound, info.indexBound.value_or(INT64_MAX));
  info.fanIn = std::max(info.fanIn, use.fanIn);
  info.isPositive |= use.isPositive;
  info.bindings.append(use.bindings);
  info.sources.append(use.sources);
  return llvm::Error::success();
}

std::vector<TensorInfo> TensorList::take() {
  llvm::stable_sort(infos, [](const TensorInfo &a, const TensorInfo &b) {
    return a.position.value_or(UINT_MAX) < b.position.value_or(UINT_MAX);
  });
  return std::move(infos);
}

ProvidedBindings tile::findProvided(const Package &package) {
  ProvidedBindings provided;
  for (const RecipeStep &step : package.recipe)
    if (step.kind == Kind::Provide)
      provided.try_emplace(step.text);
  for (const Binding &binding : package.weights)
    if (!binding.position && provided.contains(binding.name))
      provided[binding.name].push_back(&binding);
  return provided;
}

namespace {
/// What the readers of a step expect of random values. See TensorInfo.
struct Expectation {
  int64_t fanIn = 0;
  bool isPositive = false;
};
} // namespace

/// Whether the body of `step` is just one of the `ops`.
static bool isOneOf(const RecipeStep &step, ArrayRef<StringRef> ops) {
  return step.body.steps.size() == 1 &&
         llvm::is_contained(ops, step.body.steps.front().op);
}

/// What `step` expects of its operands, if `own` is expected of it.
static Expectation passOn(const RecipeStep &step, Expectation own,
                          const Recipe &recipe,
                          const ProvidedBindings &provided) {
  if (step.kind == Kind::Provide)
    for (const Binding *binding : provided.at(step.text))
      own.fanIn = std::max(own.fanIn, binding->fanIn);
  if (step.kind == Kind::Contract)
    return {recipe[step.operands.front()].shape.back()};
  if (step.kind == Kind::Body &&
      !isOneOf(step, {"arith.addf", "arith.extf", "arith.truncf"}))
    own.isPositive = isOneOf(step, {"math.sqrt", "math.rsqrt", "math.log"});
  return own;
}

static llvm::Error addSources(const Recipe &recipe,
                              const ProvidedBindings &provided,
                              TensorList &list) {
  std::vector<Expectation> expected(recipe.size());
  for (size_t number = recipe.size(); number-- > 0;) {
    auto [fanIn, isPositive] =
        passOn(recipe[number], expected[number], recipe, provided);
    for (uint32_t operand : recipe[number].operands) {
      expected[operand].fanIn = std::max(expected[operand].fanIn, fanIn);
      expected[operand].isPositive |= isPositive;
    }
  }
  for (auto [number, step] : llvm::enumerate(recipe)) {
    if (step.kind != Kind::Source)
      continue;
    // The vectors that scale a matrix do not shrink with its sums.
    bool isMatrix =
        llvm::count_if(step.shape, [](int64_t size) { return size > 1; }) > 1;
    if (llvm::Error error =
            list.add({.name = step.text,
                      .position = step.position,
                      .type = step.type,
                      .shape = step.shape,
                      .isParameter = true,
                      .kind = step.numberKind,
                      .indexBound = step.indexBound,
                      .fanIn = isMatrix ? expected[number].fanIn : 0,
                      .isPositive = expected[number].isPositive,
                      .sources = {uint32_t(number)}}))
      return error;
  }
  return llvm::Error::success();
}

/// The arguments in order, then the elided constants.
static llvm::Expected<std::vector<TensorInfo>>
listInputs(const Package &package, const ProvidedBindings &provided) {
  TensorList list(package.passes, package.passes.arguments);
  for (const Binding &binding : package.inputs)
    if (llvm::Error error = list.add(binding, /*isParameter=*/false))
      return error;
  for (const Binding &binding : package.weights)
    if (binding.position || !provided.contains(binding.name))
      if (llvm::Error error = list.add(binding, /*isParameter=*/true))
        return error;
  for (const Binding &binding : package.state)
    if (llvm::Error error = list.addInitial(binding))
      return error;
  if (llvm::Error error = addSources(package.recipe, provided, list))
    return error;
  return list.take();
}

static llvm::Expected<std::vector<TensorInfo>>
listResults(const Package &package) {
  TensorList list(package.passes, package.passes.results);
  for (const Binding &binding : package.outputs)
    if (llvm::Error error = list.add(binding, /*isParameter=*/false))
      return error;
  return list.take();
}

/// The tensors at `positions`, numbered afresh, and then those without one.
static llvm::Expected<std::vector<TensorInfo>>
select(ArrayRef<TensorInfo> all, ArrayRef<unsigned> positions) {
  auto getPosition = [](const TensorInfo &info) {
    return info.position.value_or(UINT_MAX);
  };
  std::vector<TensorInfo> chosen;
  for (auto [number, position] : llvm::enumerate(positions)) {
    const TensorInfo *info =
        std::ranges::lower_bound(all, position, {}, getPosition);
    if (info == all.end() || info->position != position)
      return makeError("nothing is bound to position {0}", position);
    chosen.emplace_back(*info).position = number;
  }
  llvm::copy_if(all, std::back_inserter(chosen),
                [](const TensorInfo &info) { return !info.position; });
  return chosen;
}

static llvm::Expected<std::vector<EntrySignature>>
splitSignature(EntrySignature whole, ArrayRef<EntryPoint> entries) {
  if (entries.empty())
    return std::vector{std::move(whole)};

  std::vector<EntrySignature> signatures;
  for (const EntryPoint &entry : entries) {
    EntrySignature &own = signatures.emplace_back();
    llvm::Error error =
        select(whole.inputs, entry.arguments).moveInto(own.inputs);
    if (!error)
      error = select(whole.results, entry.results).moveInto(own.results);
    if (error)
      return addContext(std::move(error), "entry point '" + entry.name + "'");
    for (auto [number, result] : llvm::enumerate(own.results))
      result.name = "result" + std::to_string(number);
  }
  return signatures;
}

llvm::Expected<std::vector<EntrySignature>>
tile::listSignatures(const Package &package, const ProvidedBindings &provided) {
  EntrySignature whole;
  if (llvm::Error error = listInputs(package, provided).moveInto(whole.inputs))
    return error;
  if (llvm::Error error = listResults(package).moveInto(whole.results))
    return error;
  return splitSignature(std::move(whole), package.entries);
}

llvm::Expected<std::vector<EntrySignature>>
tile::mergeSignatures(EntrySignature uses, ArrayRef<EntryPoint> entries) {
  BatchPasses onePass;
  for (std::vector<TensorInfo> *infos : {&uses.inputs, &uses.results}) {
    TensorList list(onePass, {});
    for (TensorInfo &use : *infos)
      if (llvm::Error error = list.add(std::move(use)))
        return error;
    *infos = list.take();
  }
  return splitSignature(std::move(uses), entries);
}

llvm::Expected<unsigned> tile::findEntry(ArrayRef<EntryPoint> entries,
                                         StringRef name) {
  auto names = llvm::map_to_vector(entries, std::mem_fn(&EntryPoint::name));
  if (names.empty())
    return makeError("the model was compiled with only one entry point");
  auto *found = llvm::find(names, name);
  if (found == names.end())
    return makeError("there is no entry point '{0}'; the model has {1}", name,
                     listNames(names));
  return found - names.begin();
}

std::vector<const TensorInfo *>
tile::findOtherParameters(ArrayRef<EntrySignature> signatures, unsigned entry) {
  llvm::StringSet<> seen;
  for (const TensorInfo &info : signatures[entry].inputs)
    if (info.isParameter)
      seen.insert(info.name);
  std::vector<const TensorInfo *> others;
  for (const EntrySignature &signature : signatures)
    for (const TensorInfo &info : signature.inputs)
      if (info.isParameter && seen.insert(info.name).second)
        others.push_back(&info);
  return others;
}

void tile::describeSignatures(ArrayRef<EntryPoint> entries,
                              ArrayRef<EntrySignature> signatures,
                              ArrayRef<TensorInfo> states,
                              llvm::raw_ostream &os) {
  auto print = [&](StringRef role, const TensorInfo &info) {
    os << role;
    if (info.position)
      os << ' ' << *info.position;
    os << " '";
    os.write_escaped(info.name)
        << "': " << describeTensor(info.type, info.shape, info.kind);
    if (info.indexBound)
      os << ", indices below " << *info.indexBound;
    os << '\n';
  };
  // Elided constants belong to all entry points, and are listed once.
  bool hasSeveral = !entries.empty();
  for (auto [entryPoint, signature] : llvm::zip(entries, signatures)) {
    os << "entry point '";
    os.write_escaped(entryPoint.name) << "':\n";
    for (const TensorInfo &info : signature.inputs)
      if (info.position)
        print(info.isParameter ? "  parameter" : "  input", info);
    for (const TensorInfo &info : signature.results)
      print("  result", info);
  }
  for (const TensorInfo &info : signatures.front().inputs)
    if (!info.position || !hasSeveral)
      print(!info.position     ? "elided constant"
            : info.isParameter ? "parameter"
                               : "input",
            info);
  if (!hasSeveral)
    for (const TensorInfo &info : signatures.front().results)
      print("result", info);
  for (const TensorInfo &info : states)
    print("state", info);
}
