//===- Dataset.cpp - The files that a run writes at its end ---------------===//

#include "Dataset.h"

#include "Arrays.h"
#include "Texts.h"

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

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

/// Writes the final loads and cuts/end.npz, and returns the latter's entry.
static json::Object writeEnd(Simulation &simulation, RunWriter &writer) {
  Slice slice = Slice::readCurrent(simulation.engine);
  writer.writeBytesAsNpy("final_loads.npy", slice.loads);
  CutFile file = simulation.makeCutFile(kEndDepth, std::move(slice),
                                        simulation.tracker.getIdentities());
  writer.writeArraysLater(kEndFile, std::move(file.arrays));
  if (!simulation.config.trackIntra)
    file.entry["counts_intra"] =
        json::Array(simulation.census.internalClasses.countClasses());
  file.entry["file"] = kEndFile;
  file.entry["k"] = nullptr;
  file.entry["sweep"] = simulation.history.sweep;
  file.entry["kind"] = "end_of_run";
  return std::move(file.entry);
}

static void writeOffsets(const Simulation &simulation, RunWriter &writer) {
  std::vector<int8_t> offsets =
      simulation.engine.getField(kOffsetField).readFrom<int8_t>();
  writer.writeBytesAsNpy("final_offsets.npy", offsets);
  llvm::copy(prepareOffsets(simulation.config),
             &offsets[simulation.geometry.sizes.internalSeams]);
  writer.writeBytesAsNpy("initial_offsets.npy", offsets);
}

llvm::Error universe::writeDataset(Simulation &simulation, RunWriter &writer,
                                   StringRef resumedFrom) {
  const Config &config = simulation.config;
  json::Object end = writeEnd(simulation, writer);
  for (auto [place, carrier] :
       llvm::enumerate(simulation.observers.getCarriers()))
    writer.writeArraysLater(
        getObserverFile(carrier),
        simulation.observers.makeFile(place, simulation.cuts.depths,
                                      simulation.initialLoads));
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
  if (llvm::Error error = writeView(simulation, writer))
    return error;

  writer.writeText(kCardFile, makeCard(simulation));
  writer.writeText("DATASET.md", kDatasetText);
  writer.writeJson("particle_map.json", nameClasses(config));
  if (llvm::Error error = writer.wait())
    return error;
  writer.writeJson(kRunFile,
                   describeRun(simulation, std::move(end), resumedFrom));
  return writer.writeManifest();
}
