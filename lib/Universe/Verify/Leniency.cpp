//===- Leniency.cpp - What a re-execution cannot repeat -------------------===//

#include "Leniency.h"

#include "Dataset/Dataset.h"

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

/// Programs that add in another order differ by far less.
constexpr double roundingTolerance = 1e-12;

constexpr llvm::StringLiteral clockArrays[] = {"seconds", "stats_seconds",
                                               "added_stats_seconds"};

constexpr llvm::StringLiteral exemptRunKeys[] = {
    "runtime_seconds",
    // Free text.
    "config.cut_depth_rule", "geometry.geometry_source_sha256",
    "geometry.gluing", "geometry.gluing_note", "law.formula", "law.name",
    "law.schedule", "law.seed_rule", "law.source", "layers.clocks",
    "layers.cuts", "layers.depth", "layers.register.kind",
    "layers.register.randomness", "layers.register.rule", "observers.role",
    "preparation.rule", "preparation.source", "provenance", "regime",
    "resumed_from", "scaled_time.rule",
    // How the original program executed, which has no effect on the data.
    "config.backend", "config.chunk", "config.fast_rng",
    "config.reverse_layers", "config.slots",
    // Checked as the plan is read.
    "law.sha256", "law.text", kNumbersDigestKey};

static bool isExempt(StringRef file, StringRef key) {
  if (file == kRunFile)
    return llvm::is_contained(exemptRunKeys, key);
  if (file == kNamesFile)
    return key == "note" || key.ends_with(".name");
  return llvm::is_contained(clockArrays, key);
}

/// It leaves the series block that ends at a checkpoint off its list.
static void expectOriginalCheckpoint(const json::Object &stored,
                                     json::Object &expected) {
  expected.erase("schema");
  const json::Array *listed = stored.getArray("series_blocks");
  json::Array *blocks = expected.getArray("series_blocks");
  if (listed && blocks && listed->size() + 1 == blocks->size())
    blocks->pop_back();
}

/// It takes charges for classes, so only its rows of charges 1 to 5 mean
/// anything.
static void expectOriginalCharges(const json::Object &stored,
                                  json::Object &expected) {
  const json::Object *tiers = stored.getObject("tiers");
  const json::Object *found = tiers ? tiers->getObject("screen") : nullptr;
  json::Object *screen = expected.getObject("tiers")->getObject("screen");
  if (!found || !screen || !found->get("channels"))
    return;
  json::Object classes;
  for (int cls = 1; cls < oph::kNumClasses; ++cls)
    classes[std::to_string(cls)] =
        *screen->getObject("classes")->get(std::to_string(cls));
  (*screen)["classes"] = std::move(classes);
  (*screen)["channels"] = *found->get("channels");
}

static void reconcile(StringRef file, const json::Object &stored,
                      json::Object &expected) {
  if (Checkpoint::parse(file) && !stored.get("schema"))
    expectOriginalCheckpoint(stored, expected);
  const json::Object *law = stored.getObject("law");
  if (file == kRunFile && law && !law->get("text"))
    expected.getObject("law")->erase("exact");
}

void universe::setLeniency(Comparison &files, bool isExact,
                           bool hasOriginalCharges) {
  files.tolerance = isExact ? 0 : roundingTolerance;
  files.isExempt = isExempt;
  files.reconcile = [=](StringRef file, const json::Value &stored,
                        json::Value &expected) {
    if (!stored.getAsObject())
      return;
    reconcile(file, *stored.getAsObject(), *expected.getAsObject());
    // The original program copies a table of its own there.
    if (!isExact && file == kNamesFile &&
        stored.getAsObject()->getString("schema") !=
            expected.getAsObject()->getString("schema"))
      expected = stored;
    if (hasOriginalCharges && file == kClassStatisticsFile)
      expectOriginalCharges(*stored.getAsObject(), *expected.getAsObject());
  };
}
