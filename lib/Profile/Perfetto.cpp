//===- Perfetto.cpp - Writes samples as JSON trace events -----------------===//

#include "Samples.h"

#include "tile/Support/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace tile;
using namespace tile::profile;

constexpr llvm::StringLiteral kCategories[kNumSampleKinds] = {
    "exchange", "compute", "waiting", "idle"};

namespace {
/// Each tile is a thread. A cycle is written as a microsecond, so that times
/// stay whole numbers.
class TraceWriter {
public:
  explicit TraceWriter(llvm::raw_ostream &os) : os(os) {}

  void writeName(StringRef kind, int tile, StringRef name) {
    os << separator
       << dumpJson({{"ph", "M"},
                    {"name", kind},
                    {"pid", 1},
                    {"tid", getThread(tile)},
                    {"args", {{"name", name}}}});
  }

  // Samples come in millions, too many to make a value of each.
  void writeSample(int tile, const Sample &sample) {
    StringRef category = kCategories[static_cast<int>(sample.kind)];
    os << separator << R"({"ph":"X","name":)"
       << quote(sample.name.empty() ? category : sample.name) << R"(,"cat":)"
       << quote(category) << R"(,"pid":1,"tid":)" << getThread(tile)
       << R"(,"ts":)" << sample.start << R"(,"dur":)"
       << sample.end - sample.start;
    if (!sample.operation.empty() || sample.weight != 1)
      writeArguments(sample);
    os << '}';
  }

private:
  /// Perfetto takes thread 0 for an idle processor.
  static int getThread(int tile) { return tile + 1; }

  StringRef quote(StringRef text) {
    auto [entry, isNew] = quoted.try_emplace(text);
    if (isNew)
      entry->second = dumpJson(text);
    return entry->second;
  }

  void writeArguments(const Sample &sample) {
    llvm::ListSeparator comma(",");
    os << R"(,"args":{)";
    if (!sample.operation.empty())
      os << comma << R"("op":)" << quote(sample.operation);
    if (sample.weight != 1)
      os << comma << R"("executions":)" << sample.weight;
    os << '}';
  }

  llvm::raw_ostream &os;
  llvm::ListSeparator separator{","};
  llvm::StringMap<std::string> quoted;
};
} // namespace

void profile::writePerfetto(const Sampler &sampler, StringRef title,
                            llvm::raw_ostream &os) {
  TraceWriter writer(os);
  os << R"({"traceEvents":[)";
  writer.writeName("process_name", 0,
                   (title + " (1 us stands for 1 simulated cycle)").str());
  for (auto [index, image] : llvm::enumerate(sampler.recording.package.tiles)) {
    int tile = toLogical(image.physicalTile);
    writer.writeName("thread_name", tile, "tile " + std::to_string(tile));
    for (const Sample &sample : sampler.getSamples(index))
      if (sample.end > sample.start)
        writer.writeSample(tile, sample);
  }
  os << "]}";
}
