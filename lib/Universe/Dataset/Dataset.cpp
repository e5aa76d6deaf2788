//===- Dataset.cpp - The files that a run writes at its end ---------------===//

#include "Dataset.h"

#include "Arrays.h"
#include "Ranks/Threads.h"
#include "Run/StartingState.h"
#include "Run/Texts.h"
#include "tile/Universe/Json.h"

using namespace tile;
using namespace tile::universe;

void universe::addMesh(NpzWriter &arrays, const Mesh &mesh,
                       StringRef centresName) {
  int64_t cells = mesh.cells.size();
  arrays.addBorrowed("tri", {NpyType::of<int32_t>(), {cells, 3}},
                     mesh.cells.data());
  addTriples<float>(arrays, "mesh_xyz", {std::ssize(mesh.vertices), 3},
                    [&mesh](int64_t i) { return mesh.vertices[i].narrow(); });
  addTriples<float>(arrays, centresName, {cells, 3},
                    [&mesh](int64_t i) { return mesh.getCentre(i).narrow(); });
}

static NpzWriter makeGeometryFile(const Geometry &geometry,
                                  ArrayRef<int8_t> initialLoads) {
  const Sizes &sizes = geometry.sizes;
  NpzWriter arrays;
  auto addSite = [&](StringRef name, int32_t oph::SeamSites::*site) {
    addColumn<int32_t>(arrays, name, sizes.glueSeams, [&, site](int64_t seam) {
      return geometry.getSites(sizes.internalSeams + seam).*site;
    });
  };
  addSite("glue_a", &oph::SeamSites::a);
  addSite("glue_b", &oph::SeamSites::b);
  addSite("glue_fp", &oph::SeamSites::plus);
  addSite("glue_fm", &oph::SeamSites::minus);
  addMesh(arrays, geometry.mesh, "carrier_xyz");
  addTriples<int32_t>(
      arrays, "neighbours", {sizes.carriers, 3}, [&geometry](int64_t carrier) {
        std::array<int32_t, 3> neighbours = geometry.glueOfCarrier[carrier];
        for (int32_t &entry : neighbours)
          entry = geometry.getNeighbour(carrier, entry);
        return neighbours;
      });
  arrays.addBorrowed("loads_initial", {NpyType::of<int8_t>(), {sizes.ports}},
                     initialLoads.data());
  return arrays;
}

static void writeField(StringRef name, const Field &field, FileSink &writer) {
  writer.writeNpy(name, field.getHeader(),
                  [&](int64_t first, MutableArrayRef<char> bytes) {
                    field.readBytes(first, bytes);
                  });
}

/// Writes the final loads and cuts/end.npz, and returns the latter's entry.
static Json writeEnd(Simulation &simulation, FileSink &writer) {
  Slice slice(simulation.engine);
  writeField("final_loads.npy", slice.loads, writer);
  CutFile file = simulation.makeCutFile(kEndDepth, slice);
  writer.writeArraysLater(kEndFile, std::move(file.arrays));
  if (!simulation.config.trackIntra)
    file.entry["counts_intra"] =
        simulation.census.internalClasses.countClasses();
  file.entry["file"] = kEndFile;
  file.entry["k"] = nullptr;
  file.entry["sweep"] = simulation.history.sweep;
  file.entry["kind"] = "end_of_run";
  return std::move(file.entry);
}

static void writeOffsets(const Simulation &simulation, FileSink &writer) {
  writeField("final_offsets.npy", simulation.engine.getField(kOffsetField),
             writer);
  // Given ones were stored before the first sweep.
  if (!simulation.config.givenOffsets)
    writeInitialOffsets(simulation.config, writer);
}

llvm::Error universe::writeDataset(Simulation &simulation, FileSink &writer,
                                   StringRef resumedFrom) {
  const Config &config = simulation.config;
  Json end = writeEnd(simulation, writer);
  const Observers &observers = simulation.observers;
  forEachTask(observers.getCarriers().size(), [&](int64_t place, int) {
    writer.writeArrays(getObserverFile(observers.getCarriers()[place]),
                       observers.makeFile(place, simulation.cuts.depths,
                                          simulation.initialLoads));
  });
  if (config.twists)
    writeOffsets(simulation, writer);
  if (llvm::Error error = writer.wait())
    return error;

  NpzWriter statistics, catalogue;
  simulation.statistics.addTo(statistics, "");
  writer.writeArrays("stats.npz", statistics);
  simulation.tracker.addCatalogue(catalogue);
  writer.writeArraysLater("catalogue.npz", std::move(catalogue));
  if (config.level <= kDisplayLevel)
    writer.writeArraysLater(
        "geometry.npz",
        makeGeometryFile(simulation.geometry, simulation.initialLoads));
  writeView(simulation, writer);

  writer.writeUnlessPresent(kDefinitionFile, kDatasetText);
  writer.writeUnlessPresent(kNamesFile, printJson(nameClasses(config)));
  if (llvm::Error error = writer.wait())
    return error;
  // A resume knows the card as unedited by run.json, so that comes first.
  Json run = describeRun(simulation, std::move(end), resumedFrom);
  writer.seal(kRunFile, printJson(run));
  writer.writeUnlessPresent(kCardFile, makeCard(simulation.plan, run));
  return writer.getError();
}
