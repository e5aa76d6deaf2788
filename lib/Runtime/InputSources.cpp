//===- InputSources.cpp - Where a program's inputs come from --------------===//

#include "tile/Runtime/InputSources.h"

#include "tile/HostData/TensorFiles.h"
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
  if (info.isParameter && info.fanIn == 0 && info.shape.size() <= 1)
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
  return HostTensor::own(info.type, info.shape, std::move(bytes));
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

static llvm::Error reportMissing(ArrayRef<std::string> missing,
                                 const InputSources &sources) {
  constexpr size_t kMostListed = 8;
  std::string list = llvm::join(missing.take_front(kMostListed), ", ");
  if (missing.size() > kMostListed)
    list += llvm::formatv(" and {0} more", missing.size() - kMostListed);
  if (sources.weights.empty())
    return makeError("no value was given for {0}", list);
  return makeError("neither the inputs nor {0} give a value for {1}",
                   sources.weights, list);
}

llvm::Error tile::setInputs(
    LoadedProgram &program, const InputSources &sources,
    function_ref<void(const TensorInfo &, const HostTensor &)> observe) {
  ArrayRef<TensorInfo> inputs = program.getInputs();
  std::vector<StringRef> files;
  if (llvm::Error error = assignFiles(inputs, sources).moveInto(files))
    return error;
  std::unique_ptr<TensorArchive> archive;
  if (!sources.weights.empty())
    if (auto error = TensorArchive::open(sources.weights).moveInto(archive))
      return error;
  auto isInArchive = [&](const TensorInfo &info) {
    return archive && archive->contains(info.name);
  };

  std::vector<std::string> missing;
  for (auto [info, file] : llvm::zip_equal(inputs, files))
    if (file.empty() && !isInArchive(info) && !sources.seed)
      missing.push_back("'" + info.name + "'");
  if (!missing.empty())
    return reportMissing(missing, sources);

  ProgressBar progress("Packing", inputs.size(), "tensors");
  for (auto [number, info, file] : llvm::enumerate(inputs, files)) {
    llvm::Expected<HostTensor> given =
        !file.empty()       ? readTensor(file)
        : isInArchive(info) ? archive->read(info.name)
                            : makeRandomTensor(info, *sources.seed);
    if (!given)
      return given.takeError();
    llvm::Expected<HostTensor> typed = program.setInput(number, *given);
    if (!typed)
      return addContext(typed.takeError(), !file.empty() ? file
                                           : isInArchive(info)
                                               ? sources.weights
                                               : StringRef("random input"));
    observe(info, *typed);
    progress.advance();
  }
  return llvm::Error::success();
}
