//===- Perfetto.cpp - Writes samples as JSON trace events -----------------===//

#include "Samples.h"

#include "tile/Support/Page/Page.h"

using namespace tile;
using namespace tile::profile;
namespace json = llvm::json;

constexpr llvm::StringLiteral kCategories[kNumSampleKinds] = {
    "exchange", "compute", "waiting", "idle"};

namespace {
/// Each tile is a thread. A cycle is written as a microsecond, so that times
/// stay whole numbers.
class TraceWriter {
public:
  explicit TraceWriter(json::OStream &out) : out(out) {}

  void writeName(StringRef kind, int tile, StringRef name) {
    out.value(json::Object{{"ph", "M"},
                           {"name", kind},
                           {"pid", 1},
                           {"tid", getThread(tile)},
                           {"args", json::Object{{"name", toJsonText(name)}}}});
  }

  void writeSample(int tile, const Sample &sample) {
    StringRef category = kCategories[static_cast<int>(sample.kind)];
    out.object([&] {
      out.attribute("ph", "X");
      out.attribute("name",
                    toJsonText(sample.name.empty() ? category : sample.name));
      out.attribute("cat", category);
      out.attribute("pid", 1);
      out.attribute("tid", getThread(tile));
      out.attribute("ts", sample.start);
      out.attribute("dur", sample.end - sample.start);
      if (!sample.operation.empty() || sample.weight != 1)
        out.attributeObject("args", [&] { writeArguments(sample); });
    });
  }

private:
  /// Perfetto takes thread 0 for an idle processor.
  static int getThread(int tile) { return tile + 1; }

  void writeArguments(const Sample &sample) {
    if (!sample.operation.empty())
      out.attribute("op", toJsonText(sample.operation));
    if (sample.weight != 1)
      out.attribute("executions", sample.weight);
  }

  json::OStream &out;
};
} // namespace

void profile::writePerfetto(const Sampler &sampler, StringRef title,
                            llvm::raw_ostream &os) {
  json::OStream out(os);
  TraceWriter writer(out);
  auto writeEvents = [&] {
    writer.writeName("process_name", 0,
                     (title + " (1 us stands for 1 simulated cycle)").str());
    for (auto [index, image] :
         llvm::enumerate(sampler.recording.package.tiles)) {
      int tile = toLogical(image.physicalTile);
      writer.writeName("thread_name", tile, "tile " + std::to_string(tile));
      for (const Sample &sample : sampler.getSamples(index))
        if (sample.end > sample.start)
          writer.writeSample(tile, sample);
    }
  };
  out.object([&] { out.attributeArray("traceEvents", writeEvents); });
}
