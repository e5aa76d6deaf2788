//===- StartingState.cpp - Loads and offsets from .npy files --------------===//

#include "StartingState.h"

#include "Dataset/FileSink.h"
#include "Options.h"
#include "tile/Support/File.h"
#include "tile/Support/Json.h"
#include "tile/Universe/Random.h"

using namespace tile;
using namespace tile::universe;

constexpr llvm::StringLiteral digestPrefix = "npy:";

// The shipped laws add loads and offsets in 8 bits, and a charge sums six
// offsets. Without --twists, the dataset stores some loads without a sign.
constexpr Bounds exactLoads{0, 63}, closedLoopLoads{-31, 31}, offsets{-15, 15};

template <typename T>
static llvm::Expected<std::vector<int8_t>> narrow(ArrayRef<T> values,
                                                  Bounds bounds) {
  std::vector<int8_t> narrowed(values.size());
  for (auto [i, element] : llvm::enumerate(values)) {
    auto value = static_cast<double>(element);
    if (value >= bounds.least && value <= bounds.greatest)
      narrowed[i] = static_cast<int8_t>(value);
    if (narrowed[i] != value)
      return makeError("element {0} is {1}, but must be a whole number from "
                       "{2} to {3}",
                       i, llvm::format("%.17g", value), bounds.least,
                       bounds.greatest);
  }
  return narrowed;
}

template <typename T, typename... Others>
static llvm::Expected<std::vector<int8_t>> narrowOneOf(const NpyArray &array,
                                                       Bounds bounds) {
  if (array.header.type == NpyType::of<T>())
    return narrow(array.getValues<T>(), bounds);
  if constexpr (sizeof...(Others) > 0)
    return narrowOneOf<Others...>(array, bounds);
  return makeError("it holds {0}; save it as integers",
                   array.header.type.getName());
}

/// NumPy makes floats and wide integers by default, so any type will do.
static llvm::Expected<std::vector<int8_t>> narrow(const NpyArray &array,
                                                  Bounds bounds) {
  if (array.header.type.kind == NpyType::Bool)
    return narrow(ArrayRef(array.data), {0, 1});
  return narrowOneOf<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                     uint32_t, uint64_t, float, double>(array, bounds);
}

static bool hasShape(const NpyArray &array, ArrayRef<int64_t> shape) {
  return ArrayRef(array.header.shape) == shape;
}

static llvm::Expected<std::vector<int8_t>> toLoads(const NpyArray &array,
                                                   const Config &config) {
  Sizes sizes = config.getSizes();
  if (!hasShape(array, {sizes.ports}) &&
      !hasShape(array, {sizes.carriers, oph::kPortsPerCarrier}))
    return makeError("it is {0}, but the loads of level {1} have the shape "
                     "[{2}] or [{3}, {4}]",
                     array.header.describe(), sizes.level, sizes.ports,
                     sizes.carriers, oph::kPortsPerCarrier);
  return narrow(array, config.twists ? closedLoopLoads : exactLoads);
}

static llvm::Expected<std::vector<int8_t>> toOffsets(const NpyArray &array,
                                                     const Config &config) {
  Sizes sizes = config.getSizes();
  if (!hasShape(array, {sizes.glueSeams}) && !hasShape(array, {sizes.seams}))
    return makeError(
        "it is {0}, but level {1} has {2} glue seams, or {3} seams "
        "in all",
        array.header.describe(), sizes.level, sizes.glueSeams, sizes.seams);
  llvm::Expected<std::vector<int8_t>> values = narrow(array, offsets);
  if (!values)
    return values;
  auto glue = values->end() - sizes.glueSeams;
  if (auto found = std::find_if(values->begin(), glue, std::identity());
      found != glue)
    return makeError("element {0} is not 0, but only glue seams, from {1} on, "
                     "have offsets",
                     found - values->begin(), sizes.internalSeams);
  return std::vector(glue, values->end());
}

namespace {

/// An option that may name a file.
struct Part {
  /// Sets the option and its values from the bytes of a file. A run stores them
  /// in just one form.
  llvm::Error take(llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> file,
                   Config &config, bool isStored = false) const;

  llvm::StringLiteral key, storedFile;
  int64_t Sizes::*storedSize;
  std::string Config::*text;
  std::shared_ptr<const std::vector<int8_t>> Config::*values;
  llvm::Expected<std::vector<int8_t>> (*convert)(const NpyArray &,
                                                 const Config &);
};

} // namespace

constexpr Part parts[] = {{"prep", kInitialLoadsFile, &Sizes::ports,
                           &Config::prep, &Config::givenLoads, toLoads},
                          {"offsets", kInitialOffsetsFile, &Sizes::seams,
                           &Config::offsets, &Config::givenOffsets, toOffsets}};

llvm::Error Part::take(llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> file,
                       Config &config, bool isStored) const {
  if (!file)
    return file.takeError();
  StringRef path = (*file)->getBufferIdentifier();
  // This leaves room to tell a file of the next levels by its shape.
  size_t mostBytes = sizeof(double) * config.getSizes().seams + (64 << 20);
  if ((*file)->getBufferSize() > mostBytes)
    return makeError("{0} is too large for level {1}", path, config.level);
  llvm::Expected<NpyArray> array = decodeNpy((*file)->getBuffer());
  if (!array)
    return addContext(array.takeError(), path);
  if (isStored)
    if (llvm::Error error =
            checkHeader(array->header, {NpyType::of<int8_t>(),
                                        {config.getSizes().*storedSize}}))
      return addContext(std::move(error), path);
  llvm::Expected<std::vector<int8_t>> converted = convert(*array, config);
  if (!converted)
    return addContext(converted.takeError(), path);
  config.*text = digestPrefix.str() +
                 getDigest({reinterpret_cast<const char *>(converted->data()),
                            converted->size()});
  config.*values = std::make_shared<std::vector<int8_t>>(std::move(*converted));
  return llvm::Error::success();
}

bool universe::isGivenByFile(StringRef text) {
  return isNpyPath(text) || text.starts_with(digestPrefix);
}

llvm::Error universe::readStartingState(Config &config, FileReader read) {
  for (const Part &part : parts) {
    std::string text = config.*part.text;
    if (isNpyPath(text)) {
      if (llvm::Error error = part.take(read(text), config))
        return addContext(std::move(error), getFlag(part.key));
    } else if (isGivenByFile(text) && !(config.*part.values)) {
      return makeError(
          "{0} {1} stands for another run's file; give the path of "
          "its {2}",
          getFlag(part.key), text, part.storedFile);
    }
  }
  return llvm::Error::success();
}

llvm::Error universe::digestStartingFiles(Json &options, Config stored) {
  for (const Part &part : parts) {
    StringRef path = getText(getOptional(options, part.key)).value_or("");
    if (!isNpyPath(path))
      continue;
    if (llvm::Error error = part.take(readFile(path), stored))
      return addContext(std::move(error), getFlag(part.key));
    options[part.key] = stored.*part.text;
  }
  return llvm::Error::success();
}

llvm::Error universe::readStoredStartingState(Config &config,
                                              const RunDirectory &run) {
  for (const Part &part : parts) {
    std::string text = config.*part.text;
    if (!isGivenByFile(text))
      continue;
    if (llvm::Error error = part.take(run.readBytes(part.storedFile), config,
                                      /*isStored=*/true))
      return error;
    if (config.*part.text != text)
      return makeError("{0}: its values do not have the digest in config.{1}",
                       run.getPath(part.storedFile), part.key);
  }
  return llvm::Error::success();
}

std::vector<std::string> universe::getStartingFiles(const Config &config) {
  std::vector<std::string> files;
  for (const Part &part : parts)
    if (config.*part.values)
      files.push_back(part.storedFile.str());
  return files;
}

void universe::writeStartingState(const Config &config, FileSink &sink) {
  if (config.givenLoads)
    sink.writeNpy(kInitialLoadsFile, *config.givenLoads);
  if (config.givenOffsets)
    writeInitialOffsets(config, sink);
}

void universe::writeInitialOffsets(const Config &config, FileSink &sink) {
  std::vector<int8_t> all(config.getSizes().internalSeams);
  llvm::append_range(all, prepareOffsets(config));
  sink.writeNpy(kInitialOffsetsFile, all);
}
