//===- BatchPlan.cpp - What a batch was asked to do -----------------------===//

#include "BatchPlan.h"

#include "Ranks/Jobs.h"
#include "Ranks/Messages.h"
#include "Run/Options.h"
#include "tile/Support/Progress.h"
#include "tile/Universe/Json.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace tile;
using namespace tile::universe;

/// Some options, such as a radius without a ring, could be changed without the
/// data showing it.
constexpr llvm::StringLiteral digestKey = "config_sha256";

static std::string digestConfig(const Json &description) {
  return getDigest(printJson(description.at("config")));
}

llvm::Error BatchPlan::create(const Json &options) {
  if (llvm::Error error = Inputs::read(options).moveInto(inputs))
    return error;
  return kind.create(options, inputs).moveInto(batch);
}

static llvm::Expected<Json> readDescription(const RunDirectory &directory,
                                            const BatchKind &kind) {
  llvm::Expected<Json> value = directory.readJson(kind.file);
  if (!value)
    return value.takeError();
  std::string path = directory.getPath(kind.file);
  if (getText(getOptional(*value, "schema")) != kind.schema)
    return makeError("{0}: schema is not {1}", path, kind.schema);
  if (!getOptional(*value, "config").is_object() ||
      !getOptional(*value, "inputs").is_object())
    return makeError("{0}: config or inputs is missing", path);
  if (getText(getOptional(*value, digestKey)) != digestConfig(*value))
    return makeError("{0}: {1} is not the digest of config", path, digestKey);
  return value;
}

llvm::Error BatchPlan::read(const RunDirectory &directory, Json changes) {
  if (llvm::Error error = readDescription(directory, kind).moveInto(stored))
    return error;
  if (llvm::Error error =
          Inputs::readStored(directory, stored.at("inputs")).moveInto(inputs))
    return error;
  Json config = stored.at("config");
  for (const auto &[key, value] : config.items())
    if (inputs.hasCopyAt(getText(value).value_or(""),
                         getText(getOptional(changes, key)).value_or("")))
      changes.erase(key);
  if (changes.empty())
    return addContext(kind.create(config, inputs).moveInto(batch),
                      directory.getPath(kind.file));

  llvm::Expected<Inputs> given = Inputs::read(changes);
  if (!given)
    return given.takeError();
  if (llvm::Error error = inputs.takeNew(std::move(*given)))
    return error;
  Json merged = config;
  for (const auto &[key, value] : changes.items()) {
    merged[key] = value;
    config.emplace(key, nullptr);
  }
  if (llvm::Error error = kind.create(merged, inputs).moveInto(batch))
    return error;
  batch->allowChanges(config);
  return checkUnchanged(config, batch->describe().at("config"), kind.noun);
}

Json BatchPlan::describe() const {
  Json description = batch->describe();
  std::string digest = digestConfig(description);
  description[digestKey] = std::move(digest);
  description["inputs"] = inputs.toJson();
  description["schema"] = kind.schema;
  return description;
}

llvm::Error BatchPlan::prepare(StringRef out, double share) {
  llvm::Expected<Batch::Needs> needs = batch->estimate();
  if (!needs)
    return needs.takeError();
  Budget budget = needs->shared;
  budget.disk *= share;
  budget.memory *= getRanksOnMachine();
  double each = needs->memoryPerRun * getRanksOnMachine();
  mostThreads = std::clamp<double>(budget.getSpareMemory() / each, 1, INT_MAX);
  budget.memory += each;
  if (llvm::Error error = budget.check(out))
    return error;
  return batch->prepare();
}

llvm::Error BatchPlan::join(const RunDirectory &directory) {
  if (llvm::Error error = read(directory))
    return error;
  return prepare(directory.getPath(), /*share=*/0);
}

llvm::Error BatchPlan::spread(llvm::Error ready, std::vector<int64_t> runs,
                              StringRef label, llvm::raw_ostream &progress,
                              Work work,
                              function_ref<llvm::Error(std::string)> collect) {
  if (llvm::Error error = agree(std::move(ready)))
    return error;
  Message message;
  broadcast(message.putArray<int64_t>(std::exchange(runs, {})));
  message.takeArray(runs);
  // The short runs fill the gaps that the long ones leave.
  auto countAttempts = [&](int64_t run) { return batch->countAttempts(run); };
  std::ranges::stable_sort(runs, std::greater(), countAttempts);

  // The attempts of other ranks show only once their run is over.
  auto unshown = llvm::map_to_vector(runs, countAttempts);
  ProgressBar bar(label, llvm::sum_of(unshown), "attempts",
                  isRoot() ? progress : llvm::nulls());
  return forEachJob(
      std::ssize(runs), mostThreads,
      [&](int64_t job) -> llvm::Expected<std::string> {
        llvm::Expected<std::string> result =
            work(runs[job], [&](int64_t attempts) {
              unshown[job] -= attempts;
              bar.advance(attempts);
            });
        if (!result)
          return addContext(result.takeError(), batch->getName(runs[job]));
        return result;
      },
      [&](int64_t job, std::string result) {
        bar.advance(unshown[job]);
        return collect(std::move(result));
      });
}
