//===- Description.cpp - run.json and the texts beside it -----------------===//

#include "Dataset.h"
#include "Run/StartingState.h"
#include "tile/Universe/Json.h"

#include "llvm/TargetParser/Host.h"

using namespace tile;
using namespace tile::oph;
using namespace tile::universe;

static Json describePreparation(const Config &config) {
  Json object = {{"name", "exact06"},
                 {"rule",
                  "numpy.random.default_rng(20260909 + level).integers(0, 6, "
                  "size=ports)"},
                 {"source", "Tilestack"},
                 {"offsets", nullptr}};
  if (config.twists)
    object["offsets"] = config.offsets.empty() ? "all zero" : config.offsets;
  if (config.givenLoads) {
    object["name"] = "given";
    object["rule"] = "the loads in " + kInitialLoadsFile.str();
  }
  if (const auto &canonical = config.canonical) {
    object["name"] = "canonical";
    object["rule"] = "port p gets load 1 if random.Random(seed).randrange("
                     "ports - p) is below the number of ones still to place";
    object["occupied"] = canonical->occupied;
    object["population"] = config.getSizes().ports;
    object["seed"] =
        toWideInteger(canonical->seedMagnitude, canonical->isSeedNegative);
  }
  return object;
}

static Json describeLayers(const RunPlan &plan) {
  const Config &config = plan.config;
  auto unlessEdited = [&](StringRef text) {
    return plan.law.isEdited() ? "see law.text" : text;
  };
  StringRef rule =
      config.twists ? "an offset moves by sign(d) if twice the change of cost "
                      "is below kappa (2 |d| - 1); the coin decides a tie"
                    : "a link turns by j mod 6 if the change of cost is at "
                      "most kappa j (d - j)";
  return {
      {"depth", unlessEdited("one more than the depth of the latest attempt on "
                             "the same ports or plaquettes")},
      {"cuts", "cut T is the state after the attempts of depth at most T"},
      {"clocks", unlessEdited("the attempts on a carrier's 33 seams")},
      {"register", Json{{"kind", config.twists ? "integer offsets on glue seams"
                                               : "a Z6 link on each seam"},
                        {"rule", unlessEdited(rule)},
                        {"cost", config.costTable},
                        {"kappa", config.kappa},
                        {"randomness", "none beyond the schedule"}}}};
}

static Json describeGeometry(const Config &config, const Geometry &geometry) {
  Json::array_t seams, plus, minus, faces, ports, vertices;
  for (const SeamSites &seam : kTemplateSeams) {
    seams.push_back(Json::array({seam.a, seam.b}));
    plus.push_back(seam.plus);
    minus.push_back(seam.minus);
  }
  for (const Triangle &face : kTemplateFaces)
    faces.push_back(face);
  for (int port = 0; port < kPortsPerCarrier; ++port) {
    Vector3 vector = getPortVector(port), unit = vector.getUnit();
    ports.push_back(Json::array({vector.x, vector.y, vector.z}));
    vertices.push_back(Json::array({unit.x, unit.y, unit.z}));
  }
  const Sizes &sizes = geometry.sizes;
  return {{"level", sizes.level},
          {"carriers", sizes.carriers},
          {"ports", sizes.ports},
          {"seams", sizes.seams},
          {"intra_seams", sizes.internalSeams},
          {"glue_seams", sizes.glueSeams},
          {"faces", sizes.faces},
          {"intra_faces", sizes.internalFaces},
          {"screen_plaquettes", sizes.plaquettes},
          {"display_level", config.getDisplayLevel()},
          {"template_seams", std::move(seams)},
          {"template_faces", faces},
          {"template_face_plus", std::move(plus)},
          {"template_face_minus", std::move(minus)},
          {"port_vectors", std::move(ports)},
          {"base_vertices", std::move(vertices)},
          {"base_faces", faces},
          {"cell_spacing", geometry.spacing},
          {"geometry_source_sha256", nullptr},
          {"gluing", "port_pair"},
          {"gluing_note",
           "the port that points most nearly at a neighbour meets "
           "it; the lowest port wins a tie"}};
}

static Json describeTotals(const Simulation &simulation) {
  const Band &band = simulation.band;
  const History &history = simulation.history;
  return {{"total_load", band.total},
          {"band", Json::array({band.low, band.low + 1})},
          {"V_initial", simulation.initialCounts.getSumOfSquares()},
          {"V_minimum", band.leastSquares},
          {"V_final", history.squares},
          {"attempts_to_balanced_class", history.balancedAt},
          {"balanced", history.squares == band.leastSquares}};
}

static Json::array_t describeObservers(const Simulation &simulation) {
  Json::array_t entries;
  for (auto [place, observer] : llvm::enumerate(simulation.observers.getAll()))
    entries.push_back(
        {{"carrier", observer.carrier},
         {"role", place < kFacesPerCarrier ? "the centre of a base face"
                                           : "a cell at a base vertex"},
         {"patch_cells", std::ssize(observer.patch)},
         {"glue_seams", simulation.geometry.glueOfCarrier[observer.carrier]},
         {"file", getObserverFile(observer.carrier)}});
  return entries;
}

static StringRef getRegime(const RunPlan &plan) {
  if (plan.law.isEdited())
    return "that of an edited law";
  if (plan.config.twists)
    return "closed loop: twists and loads act on each other";
  if (plan.config.givenLoads)
    return "that of the given loads";
  return plan.config.canonical ? "stationary from the first attempt"
                               : "a quench: random loads relax to balance";
}

Json universe::describeRun(const Simulation &simulation, Json end,
                           StringRef resumedFrom) {
  const Config &config = simulation.config;
  Json run = simulation.plan.toJson(), events;
  for (auto [name, total] :
       llvm::zip_equal(Tracker::kEventNames, simulation.tracker.getTotals()))
    events[name] = total;

  run["schema"] = kSchema;
  run["schema_doc"] = "DATASET.md";
  run["preparation"] = describePreparation(config);
  run["regime"] = getRegime(simulation.plan);
  run["scaled_time"] = {{"tau_per_sweep", std::ldexp(0.5, -2 * config.level)},
                        {"rule", "tau = sweeps / (2 * 4^level)"}};
  run["layers"] = describeLayers(simulation.plan);
  run["geometry"] = describeGeometry(config, simulation.geometry);
  run["totals"] = describeTotals(simulation);
  run["sweeps"] = simulation.history.sweep;
  run["resumed_from"] = resumedFrom.empty() ? Json() : Json(resumedFrom);
  run["stats_file"] = "stats.npz";
  run["stats_fields"] = simulation.statistics.getColumnNames();
  simulation.history.contents.addTo(run, "series");
  run["end"] = std::move(end);
  run["observers"] = describeObservers(simulation);
  run["identities"] = std::ssize(simulation.tracker.getCatalogue());
  run["tracker_totals"] = std::move(events);
  run["provenance"] = {
      {"program", kProgramName},
      {"source_pins", Json::object()},
      {"kernel_core_sha256", getDigest(simulation.plan.law.getText())},
      {"numpy", "not used"},
      {"python", "not used"},
      {"platform", llvm::sys::getProcessTriple()}};
  run["runtime_seconds"] = simulation.getSeconds();
  return run;
}

std::string universe::makeCard(const RunPlan &plan, const Json &run) {
  const Config &config = plan.config;
  Sizes sizes = config.getSizes();
  auto getTotal = [&](StringRef key) {
    return getInteger(getOptional(getOptional(run, "totals"), key)).value_or(0);
  };
  auto count = [&](StringRef key) { return getOptional(run, key).size(); };
  StringRef law = "Law C, the model's exact layer";
  if (plan.law.isEdited())
    law =
        "An edited law, **not the exact layer**; `law.text` in run.json has it";
  else if (config.twists)
    law = "The closed-loop law, an extension that is **not the exact layer**";
  return llvm::formatv(
      R"(# An OPH universe at level {0}

One run of the OPH model, written by Tilestack's `tile-universe` in the format
`{1}`. [DATASET.md](DATASET.md) defines every file.

| | |
|---|---|
| Law | {2} |
| Carriers | {3:n} |
| Sweeps | {4:n}, of {5:n} attempts each |
| Preparation | `{6}` |
| Schedule seed | {7} |
| Register | cost [{8}], kappa {9}{10} |
| Sum of squared loads | {11:n} at the start, {12:n} at the end, {13:n} in balance |
| Defect identities | {14:n} |
| Cuts, records, series blocks | {15}, {16}, {17} |

Depth, cuts, clocks, the register and identities are declared layers: they are
computed from the attempts, and are no claim of the model itself.

To check the files, and to execute the run again:

    sha256sum --check MANIFEST.sha256
    tile-universe verify .
)",
      config.level, kSchema, law, sizes.carriers, plan.getEndSweep(),
      sizes.seams, config.prep, config.getSeed(),
      llvm::iterator_range(config.costTable), config.kappa,
      config.hasRegister ? "" : ", switched off", getTotal("V_initial"),
      getTotal("V_final"), getTotal("V_minimum"),
      getInteger(getOptional(run, "identities")).value_or(0), count("cuts"),
      count("records"), count("series"));
}

Json universe::nameClasses(const Config &config) {
  Json classes;
  for (int cls = 1; cls < kNumClasses; ++cls)
    classes[std::to_string(cls)] = {{"name", "class " + std::to_string(cls)},
                                    {"conjugate", kNumClasses - cls},
                                    {"cost", config.costTable[cls]}};
  return {{"schema", "tilestack.universe.classes.v1"},
          {"note",
           "Names are labels for display. They identify no class with a "
           "physical particle."},
          {"classes", std::move(classes)}};
}
