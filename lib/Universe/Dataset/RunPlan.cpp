//===- RunPlan.cpp - What a run was asked to do ---------------------------===//

#include "tile/Universe/RunPlan.h"

#include "tile/Universe/Json.h"
#include "tile/Universe/RunDirectory.h"

using namespace tile;
using namespace tile::universe;

bool RunPlan::isCheckpointDue(int64_t sweep) const {
  int64_t every = config.checkpointEvery;
  return sweep == 0 || sweep == getEndSweep() ||
         (every > 0 && sweep % every == 0);
}

/// Some options, such as a patch radius beyond the whole mesh, could be changed
/// without the data showing it.
static std::string digestNumbers(const Json &config, int64_t firstSweep) {
  Json numbers = {{"first_sweep", firstSweep}};
  for (const auto &[key, value] : config.items())
    if (!value.is_string() || key == "records")
      numbers[key] = value;
  return getDigest(printJson(numbers));
}

Json RunPlan::toJson() const {
  StringRef name =
      config.twists ? "closed loop: a declared extension, not the exact layer"
                    : "law C: the exact layer";
  StringRef formula =
      config.twists
          ? "law C on x_a and x_b + b_e, unless the seam's offset b_e twists"
          : "t = x_a + x_b; x_a = floor((t + coin) / 2); x_b = t - x_a";
  Json description = {
      {"name",
       law.isEdited() ? "custom: an edited law, not the exact layer" : name},
      {"formula", law.isEdited() ? "see law.text" : formula},
      {"exact", !law.isEdited() && !config.twists},
      {"schedule", "each sweep draws S seams uniformly, then S coins"},
      {"seed_rule", "909100 + 1000 * level + schedule, for NumPy's PCG64"},
      {"source", "law.text, in Tilestack's oph dialect"},
      {"text", law.getText()},
      {"sha256", getDigest(law.getText())}};
  Json options = config.toJson(law.isEdited());
  std::string digest = digestNumbers(options, firstSweep);
  return {{"config", std::move(options)},
          {kNumbersDigestKey, std::move(digest)},
          {"law", std::move(description)},
          {"first_sweep", firstSweep}};
}

/// The original program records no text, and ran one of the two laws that the
/// format defines.
static llvm::Expected<Law> parseLaw(const Json &stored, bool twists,
                                    bool isCustom) {
  std::optional<StringRef> text = getText(getOptional(stored, "text"));
  if (!text && isCustom)
    return makeError("config.cost is custom, but law.text is missing");
  if (!text)
    return Law::getShipped(twists);
  if (getText(getOptional(stored, "sha256")) != getDigest(*text))
    return makeError("law.sha256 is not the digest of law.text");
  return Law::parseStored(*text, twists, isCustom);
}

llvm::Expected<RunPlan> RunPlan::parse(const Json &value, StringRef schema) {
  if (getText(getOptional(value, "schema")) != schema)
    return makeError("schema is not {0}", schema);
  const Json &stored = getOptional(value, "config");
  if (!stored.is_object())
    return makeError("config is missing");
  llvm::Expected<Config> config = Config::parseStored(stored);
  if (!config)
    return addContext(config.takeError(), "config");
  int64_t first = getInteger(getOptional(value, "first_sweep")).value_or(-1);
  if (first < 0 || first > kMaxSweeps - config->sweeps)
    return makeError("first_sweep is missing or out of range");
  if (value.contains(kNumbersDigestKey) &&
      getText(getOptional(value, kNumbersDigestKey)) !=
          digestNumbers(stored, first))
    return makeError("{0} is not the digest of first_sweep and the numbers "
                     "in config",
                     kNumbersDigestKey);
  llvm::Expected<Law> law =
      parseLaw(getOptional(value, "law"), config->twists,
               getText(getOptional(stored, "cost")) == "custom");
  if (!law)
    return law.takeError();
  return RunPlan{std::move(*config), std::move(*law), first};
}
