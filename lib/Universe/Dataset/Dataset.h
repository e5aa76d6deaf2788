//===- Dataset.h - The files that a run writes at its end -------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_DATASET_H
#define TILE_LIB_UNIVERSE_DATASET_DATASET_H

#include "Run/Simulation.h"

namespace tile::universe {

constexpr llvm::StringLiteral kDefinitionFile = "DATASET.md";
constexpr llvm::StringLiteral kNamesFile = "particle_map.json";
constexpr llvm::StringLiteral kClassStatisticsFile = "view/class_stats.json";

/// What `provenance.program` in run.json calls us.
constexpr llvm::StringLiteral kProgramName = "tile-universe";

/// Writes all that follows the last checkpoint, but for the manifest.
/// `resumedFrom` names the checkpoint that this process began at, if any.
llvm::Error writeDataset(Simulation &simulation, FileSink &writer,
                         StringRef resumedFrom);

/// Writes view/. The cuts must be on disk.
void writeView(const Simulation &simulation, FileSink &writer);

/// Returns the text of view/class_stats.json.
std::string describeClasses(const Simulation &simulation);

/// Returns run.json, given the entry of the end.
Json describeRun(const Simulation &simulation, Json end, StringRef resumedFrom);

/// Returns the README.md of the run that `run`, its run.json, describes.
std::string makeCard(const RunPlan &plan, const Json &run);

/// Returns particle_map.json.
Json nameClasses(const Config &config);

/// Adds `tri`, `mesh_xyz` and, as `centresName`, the cells' centres.
void addMesh(NpzWriter &arrays, const Mesh &mesh, StringRef centresName);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_DATASET_H
