//===- Leniency.cpp - What a re-execution cannot repeat -------------------===//

#include "Leniency.h"

#include "Dataset/Dataset.h"

using namespace tile;
using namespace tile::universe;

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
    "preparation.rule", "preparation.source", "regime", "resumed_from",
    "scaled_time.rule",
    // How the original program executed, which has no effect on the data.
    "config.backend", "config.chunk", "config.fast_rng",
    "config.reverse_layers", "config.slots",
    // Checked as the plan is read.
    "law.sha256", "law.text", kNumbersDigestKey};

static bool isExempt(StringRef file, StringRef key) {
  if (file == kRunFile)
    return llvm::is_contained(exemptRunKeys, key) ||
           key.starts_with("provenance.");
  if (file == kNamesFile)
    return key == "note" || key.ends_with(".name");
  return llvm::is_contained(clockArrays, key);
}

/// It leaves the series block that ends at a checkpoint off its list.
static void expectOriginalCheckpoint(const Json &stored, Json &expected) {
  expected.erase("schema");
  if (!expected.contains("series_blocks"))
    return;
  const Json &listed = getOptional(stored, "series_blocks");
  Json &blocks = expected["series_blocks"];
  if (listed.is_array() && listed.size() + 1 == blocks.size())
    blocks.erase(listed.size());
}

/// It takes charges for classes, so only its rows of charges 1 to 5 mean
/// anything.
static void expectOriginalCharges(const Json &stored, Json &expected) {
  const Json &found = getOptional(getOptional(stored, "tiers"), "screen");
  if (!found.contains("channels") || !expected["tiers"].contains("screen"))
    return;
  Json &screen = expected["tiers"]["screen"];
  Json classes;
  for (int cls = 1; cls < oph::kNumClasses; ++cls)
    classes[std::to_string(cls)] = screen["classes"][std::to_string(cls)];
  screen["classes"] = std::move(classes);
  screen["channels"] = found.at("channels");
}

static void reconcile(StringRef file, const Json &stored, Json &expected) {
  if (Checkpoint::parse(file) && !stored.contains("schema"))
    expectOriginalCheckpoint(stored, expected);
  const Json &law = getOptional(stored, "law");
  if (file == kRunFile && law.is_object() && !law.contains("text"))
    expected["law"].erase("exact");
  if (file == kRunFile && !stored.contains(kNumbersDigestKey))
    expected.erase(kNumbersDigestKey.str());
}

void universe::setLeniency(Comparison &files, Authors authors,
                           const Config &config) {
  bool isOurs = !authors.originalBegan && !authors.originalFinished;
  bool hasOriginalCharges = authors.originalFinished && config.twists;
  files.tolerance = isOurs && authors.hasNumbersDigest ? 0 : roundingTolerance;
  files.allowsFewer = authors.originalFinished;
  files.isExempt = isExempt;
  files.reconcile = [=](StringRef file, const Json &stored, Json &expected) {
    if (!stored.is_object())
      return;
    reconcile(file, stored, expected);
    // The original program copies a table of its own there.
    if (!isOurs && file == kNamesFile &&
        getText(getOptional(stored, "schema")) !=
            getText(getOptional(expected, "schema")))
      expected = stored;
    if (hasOriginalCharges && file == kClassStatisticsFile)
      expectOriginalCharges(stored, expected);
  };
}
