//===- InputSources.cpp - Where a program's inputs come from --------------===//

#include "tile/Runtime/InputSources.h"

#include "tile/HostData/WeightFiles.h"
#include "tile/Support/Error.h"
#include "tile/Support/Progress.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

using namespace tile;

/// Output `position` of SplitMix64, which any thread can compute directly.
static uint64_t getRandomBits(uint64_t state, uint64_t position) {
  uint64_t bits = state + (position + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

static std::pair<float, float> getRandomRange(const TensorInfo &info) {
  // Such a vector may be a variance, whose root is taken.
  if (info.isPositive ||
      (info.isParameter && info.fanIn == 0 && info.shape.size() <= 1))
    return {0.1, 1};
  float limit = std::sqrt(3.0 / std::max<int64_t>(info.fanIn, 1));
  return {-limit, limit};
}

HostTensor tile::makeRandomTensor(const TensorInfo &info, uint64_t seed) {
  uint64_t state = getRandomBits(llvm::xxh3_64bits(info.name), seed) +
                   info.position.value_or(0);
  int width = getByteSize(info.type);
  std::vector<uint8_t> bytes(getNumElements(info.shape) * width);
  auto [low, high] = getRandomRange(info);
  // An integer that is no index is most often a mask.
  uint64_t bound = std::clamp<uint64_t>(
      info.indexBound.value_or(2), 1,
      info.type == ScalarType::I1 ? 2 : uint64_t{1} << (8 * width - 1));

  forEachChunk(getNumElements(info.shape), [&](int64_t begin, int64_t end) {
    if (!isFloat(info.type)) {
      for (int64_t i = begin; i < end; ++i) {
        uint64_t value = getRandomBits(state, i) % bound;
        std::memcpy(&bytes[i * width], &value, width);
      }
      return;
    }
    std::vector<float> values(end - begin);
    for (int64_t i = begin; i < end; ++i)
      values[i - begin] = low + double(high - low) * 0x1p-24 *
                                    int32_t(getRandomBits(state, i) >> 40);
    encodeFloats(info.type, values, &bytes[begin * width]);
  });
  return HostTensor::own(info.type, info.shape, std::move(bytes), info.kind);
}

/// For each input, the file that `sources` gives it by position, or nothing.
static llvm::Expected<std::vector<StringRef>>
assignFiles(ArrayRef<TensorInfo> inputs, const InputSources &sources) {
  size_t numArguments = 0;
  for (const TensorInfo &info : inputs)
    numArguments = info.position ? *info.position + 1 : numArguments;
  bool skipParameters =
      !sources.weights.empty() && sources.files.size() < numArguments;

  std::vector<StringRef> files(inputs.size());
  size_t skipped = 0;
  for (auto [info, file] : llvm::zip_equal(inputs, files)) {
    if (info.position && skipParameters && info.isParameter)
      ++skipped;
    else if (info.position && *info.position - skipped < sources.files.size())
      file = sources.files[*info.position - skipped];
  }
  if (sources.files.size() > numArguments - skipped)
    return makeError("{0} inputs were given, but the model takes {1}",
                     sources.files.size(), numArguments - skipped);
  return files;
}

/// The names by which weights may be given, those of parameters first.
static std::vector<std::string> getNames(ArrayRef<TensorInfo> inputs) {
  std::vector<std::string> names;
  for (bool areParameters : {true, false})
    for (const TensorInfo &info : inputs)
      if (info.isParameter == areParameters)
        names.push_back(info.name);
  return names;
}

static std::string describeMissing(ArrayRef<std::string> missing,
                                   const InputSources &sources,
                                   const WeightFiles &weights) {
  if (sources.weights.empty())
    return "no value was given for " + listNames(missing);
  std::string text =
      llvm::formatv("neither the inputs nor {0} give a value for {1}",
                    llvm::join(sources.weights, ", "), listNames(missing));
  if (!weights.getUnused().empty())
    text += "; the model does not take " + listNames(weights.getUnused());
  return text;
}

template <typename Program>
llvm::Expected<std::vector<std::string>> tile::setInputs(
    Program &program, const InputSources &sources,
    function_ref<void(const TensorInfo &, const HostTensor &)> observe) {
  ArrayRef<TensorInfo> inputs = program.getInputs();
  std::vector<StringRef> files;
  if (llvm::Error error = assignFiles(inputs, sources).moveInto(files))
    return error;
  std::vector<const TensorInfo *> others = program.getOtherParameters();
  std::vector<std::string> names = getNames(inputs);
  for (const TensorInfo *other : others)
    names.push_back(other->name);
  auto weights = WeightFiles::open(sources.weights, names);
  if (!weights)
    return weights.takeError();

  // Beside real weights, random inputs are usual but random parameters are not.
  std::vector<std::string> missing, warnings = weights->getWarnings();
  for (auto [info, file] : llvm::zip_equal(inputs, files))
    if (file.empty() && !weights->contains(info.name) &&
        (!sources.seed || info.isParameter))
      missing.push_back(info.name);
  if (!missing.empty() && !sources.seed)
    return llvm::createStringError(describeMissing(missing, sources, *weights));
  if (!missing.empty() && !sources.weights.empty())
    warnings.push_back("some parameters are random, as " +
                       describeMissing(missing, sources, *weights));

  ProgressBar progress("Packing", inputs.size(), "tensors");
  for (auto [info, file] : llvm::zip_equal(inputs, files)) {
    bool isWeight = weights->contains(info.name);
    llvm::Expected<HostTensor> given =
        !file.empty() ? readTensor(file)
        : isWeight    ? weights->read(info.name)
                      : makeRandomTensor(info, *sources.seed);
    if (!given)
      return given.takeError();
    llvm::Expected<HostTensor> typed = program.setInput(info, *given);
    if (!typed)
      return addContext(typed.takeError(), !file.empty() ? file
                                           : isWeight
                                               ? weights->getPath(info.name)
                                               : StringRef("random input"));
    observe(info, *typed);
    progress.advance();
  }
  for (const TensorInfo *other : others) {
    if (!weights->contains(other->name))
      continue;
    llvm::Expected<HostTensor> given = weights->read(other->name);
    if (!given)
      return given.takeError();
    if (llvm::Error error = program.setInput(*other, *given).takeError())
      return addContext(std::move(error), weights->getPath(other->name));
  }
  return warnings;
}

template llvm::Expected<std::vector<std::string>>
tile::setInputs(LoadedProgram &, const InputSources &,
                function_ref<void(const TensorInfo &, const HostTensor &)>);
template llvm::Expected<std::vector<std::string>>
tile::setInputs(LoadedPipeline &, const InputSources &,
                function_ref<void(const TensorInfo &, const HostTensor &)>);
