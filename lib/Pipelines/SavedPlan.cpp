//===- SavedPlan.cpp - The choices that reproduce a build -----------------===//

#include "tile/Pipelines/SavedPlan.h"

#include "tile/Support/File.h"
#include "tile/Support/Json.h"

using namespace tile;

static bool suits(StringRef planned, StringRef gemm) {
  if (planned == gemm)
    return true;
  return gemm.consume_back(SavedPlan::kWideSums) && gemm.consume_front("f16") &&
         (planned.consume_front("f16") || planned.consume_front("f32")) &&
         planned == gemm;
}

llvm::Error SavedPlan::checkSuits(const SavedPlan &other) const {
  if (gemms.size() != other.gemms.size())
    return makeError("it is for a model with {0} GEMMs, and this one has {1}",
                     gemms.size(), other.gemms.size());
  for (auto [number, own, theirs] : llvm::enumerate(gemms, other.gemms))
    if (!suits(own, theirs))
      return makeError("it is for a model whose GEMM {0} is {1}, not {2}",
                       number, own, theirs);
  if (model != other.model)
    return makeError("it is for another model, which has the same GEMMs");
  if (tiles != other.tiles)
    return makeError("it is for {0} tiles, not {1}", tiles, other.tiles);
  if (hostReplicatesInputs != other.hostReplicatesInputs)
    return makeError("it was made {0} --host-replicates-inputs",
                     hostReplicatesInputs ? "with" : "without");
  return llvm::Error::success();
}

/// Returns what `decode` makes of the JSON file at `path`.
template <typename Result>
static llvm::Expected<Result>
readJson(StringRef path,
         function_ref<llvm::Expected<Result>(const Json &)> decode) {
  auto buffer = readFile(path);
  if (!buffer)
    return buffer.takeError();
  llvm::Expected<Result> result =
      decodeJsonText((*buffer)->getBuffer(), decode);
  if (!result)
    return addContext(result.takeError(), path);
  return result;
}

static llvm::Expected<std::vector<int64_t>> decodeMapping(const Json &json) {
  if (!json.is_array() ||
      !llvm::all_of(json, std::mem_fn(&Json::is_number_integer)))
    return makeError("a tile mapping is a JSON array of integers");
  return json.get<std::vector<int64_t>>();
}

llvm::Expected<std::vector<int64_t>> tile::readTileMapping(StringRef path) {
  return readJson<std::vector<int64_t>>(path, decodeMapping);
}

static llvm::Expected<SavedPlan> decodePlan(const Json &json) {
  constexpr int kMostRounds = 100;
  if (!json.contains("tilestack_plan"))
    return makeError("this is not a saved plan");
  for (const char *key :
       {"tilestack_plan", "tiles", "refinement_rounds", "batch_passes"})
    if (auto value = json.find(key);
        value != json.end() &&
        (!value->is_number_unsigned() || value->get<uint64_t>() > INT_MAX))
      return makeError("\"{0}\" must be an integer from 0 to {1}", key,
                       INT_MAX);
  if (int version = getRequired(json, "tilestack_plan");
      version != SavedPlan::kVersion)
    return makeError("the plan has version {0}, and this release reads {1}",
                     version, SavedPlan::kVersion);
  SavedPlan plan{getRequired(json, "gemms"), getRequired(json, "tiles"),
                 getRequired(json, "host_replicates_inputs"),
                 getRequired(json, "grids")};
  if (llvm::Error error =
          decodeMapping(getRequired(json, "mapping")).moveInto(plan.mapping))
    return error;
  plan.model = getRequired(json, "model");
  plan.refinementRounds = getRequired(json, "refinement_rounds");
  plan.batchPasses = json.value("batch_passes", 1);
  if (plan.refinementRounds > kMostRounds)
    return makeError("refinement_rounds must be from 0 to {0}", kMostRounds);
  return plan;
}

llvm::Expected<SavedPlan> tile::readSavedPlan(StringRef path) {
  return readJson<SavedPlan>(path, decodePlan);
}

llvm::Error tile::writeSavedPlan(const SavedPlan &plan, StringRef path) {
  nlohmann::ordered_json json = {
      {"tilestack_plan", SavedPlan::kVersion},
      {"model", plan.model},
      {"gemms", plan.gemms},
      {"tiles", plan.tiles},
      {"host_replicates_inputs", plan.hostReplicatesInputs},
      {"grids", plan.grids},
      {"refinement_rounds", plan.refinementRounds},
      {"mapping", plan.mapping}};
  if (plan.batchPasses != 1)
    json["batch_passes"] = plan.batchPasses;
  return writeFile(path, [&](llvm::raw_ostream &os) {
    os << json.dump(2, ' ', false, Json::error_handler_t::replace) << "\n";
  });
}
