//===- Wire.cpp - Writes and reads .capnp profiles ------------------------===//

#include "../Package/Wire.h"
#include "CriticalPath.h"

#include "tile/Support/Error.h"
#include "tile/Support/File.h"

#include "Profile.capnp.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::profile;

/// The peer's own version: nothing is added to its fields.
constexpr uint32_t kProfileVersion = 5;
/// The metadata that holds a sample's weight, unless that is 1.
constexpr llvm::StringLiteral kWeightKey = "executions";

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

static void fill(capnp::Text::Builder out, StringRef text) {
  llvm::copy(text, out.begin());
}

static void writeMetadata(wire::Step::Builder out, const Facts &facts) {
  auto pairs = out.initMetadata(facts.size());
  for (auto [index, fact] : llvm::enumerate(facts)) {
    fill(pairs[index].initName(fact.first.size()), fact.first);
    fill(pairs[index].initValue(fact.second.size()), fact.second);
  }
}

static void writeActivities(wire::Step::Builder out,
                            ArrayRef<TraceActivity> activities) {
  auto list = out.initExchangeActivities(activities.size());
  for (auto [index, activity] : llvm::enumerate(activities)) {
    list[index].setKind(static_cast<wire::Activity::Kind>(activity.kind));
    list[index].setStartCycle(activity.start);
    list[index].setEndCycle(activity.end);
    list[index].setPaired(activity.paired);
  }
}

static void writeSample(wire::Sample::Builder out, uint32_t index,
                        const Sample &sample) {
  out.setStartCycle(static_cast<uint32_t>(sample.start));
  out.setEndCycle(static_cast<uint32_t>(sample.end));
  wire::Step::Builder step = out.initStep();
  step.setLocalIndex(index);
  step.setPhase(sample.phase);
  step.setEpoch(sample.iteration);
  step.setKind(static_cast<wire::Step::Kind>(sample.kind));
  step.setExchangeEventCycles(sample.rowCycles);
  if (!sample.operation.empty())
    fill(step.initOperation(sample.operation.size()), sample.operation);
  if (!sample.name.empty())
    fill(step.initKernel(sample.name.size()), sample.name);
  if (sample.weight != 1)
    writeMetadata(step, {{kWeightKey.str(), llvm::itostr(sample.weight)}});
  if (!sample.activities.empty())
    writeActivities(step, sample.activities);
}

void profile::writeWire(const Sampler &sampler, llvm::raw_ostream &os) {
  ArrayRef<TileImage> images = sampler.recording.package.tiles;
  tile::wire::MessageBuilder message;
  auto root = message.initRoot<wire::Profile>();
  root.setSchemaVersion(kProfileVersion);
  root.setClockHz(kClockHertz);
  auto tiles = root.initTiles(images.size());
  for (auto [tile, image] : llvm::enumerate(images)) {
    std::vector<Sample> samples = sampler.getSamples(tile);
    tiles[tile].setPhysicalTile(image.physicalTile);
    auto list = tiles[tile].initSamples(samples.size());
    for (auto [index, sample] : llvm::enumerate(samples))
      writeSample(list[index], index, sample);
  }
  writeMetadata(tiles[0].getSamples()[0].getStep(), sampler.getFacts());
  kj::Array<capnp::word> words = capnp::messageToFlatArray(message);
  os.write(words.asChars().begin(), words.asChars().size());
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

static StringRef view(capnp::Text::Reader text) {
  return {text.begin(), text.size()};
}

/// Reads a sample that follows one that started at `previous`. Counters wrap at
/// 32 bits, so it is taken to start at the nearest time that fits.
static llvm::Expected<Sample> readSample(wire::Sample::Reader in,
                                         int64_t previous) {
  wire::Step::Reader step = in.getStep();
  auto kind = static_cast<int>(step.getKind());
  if (kind >= kNumSampleKinds)
    return makeError("a sample has the unknown kind {0}", kind);
  int64_t start =
      previous + static_cast<int32_t>(in.getStartCycle() - uint32_t(previous));
  Sample sample{static_cast<SampleKind>(kind), start,
                start + (in.getEndCycle() - in.getStartCycle()),
                view(step.getOperation()), view(step.getKernel())};
  sample.phase = step.getPhase();
  for (wire::Pair::Reader pair : step.getMetadata())
    if (view(pair.getName()) == kWeightKey &&
        (!llvm::to_integer(view(pair.getValue()), sample.weight, 10) ||
         !llvm::isUInt<31>(sample.weight)))
      return makeError("a sample's '{0}' is not a count", kWeightKey);
  return sample;
}

static llvm::Expected<Summary> summarize(wire::Profile::Reader root) {
  if (root.getSchemaVersion() < kProfileVersion)
    return makeError("the profile has version {0}; the oldest read is {1}",
                     root.getSchemaVersion(), kProfileVersion);
  CriticalPath path;
  Facts facts;
  for (wire::TileProfile::Reader tile : root.getTiles()) {
    auto list = tile.getSamples();
    std::vector<Sample> samples;
    for (wire::Sample::Reader in : list) {
      int64_t previous = samples.empty() ? 0 : samples.back().start;
      if (llvm::Error error =
              readSample(in, previous).moveInto(samples.emplace_back()))
        return error;
    }
    if (path.empty() && !samples.empty())
      for (wire::Pair::Reader pair : list[0].getStep().getMetadata())
        facts.emplace_back(view(pair.getName()), view(pair.getValue()));
    path.addTile(samples);
  }
  if (path.empty())
    return makeError("the profile has no samples");
  return path.summarize(std::move(facts));
}

static llvm::Expected<Summary> parse(StringRef bytes) {
  kj::ArrayPtr<const capnp::word> words(
      reinterpret_cast<const capnp::word *>(bytes.data()),
      bytes.size() / sizeof(capnp::word));
  capnp::ReaderOptions options;
  options.traversalLimitInWords = 4 * words.size();
  if (words.size() == 0 ||
      capnp::expectedSizeInWordsFromPrefix(words) > words.size())
    return makeError("not a .capnp profile, or one that is cut short");
  // Packages of all versions are numbered in a thousand of their own.
  if (getPackageVersion(bytes).value_or(0) / 1000 == kPackageVersion / 1000)
    return makeError("this is a package; profile it with --profile FILE.capnp");
  try {
    capnp::FlatArrayMessageReader message(words, options);
    return summarize(message.getRoot<wire::Profile>());
  } catch (const kj::Exception &exception) {
    return makeError("not a .capnp profile: {0}",
                     exception.getDescription().cStr());
  }
}

llvm::Expected<Summary> Summary::read(StringRef path) {
  llvm::Expected<Summary> summary = parseFile(path, parse);
  if (summary)
    summary->title = path;
  return summary;
}
