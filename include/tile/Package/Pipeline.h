//===- Pipeline.h - A model on one or more cards ----------------*- C++ -*-===//
//
// See docs/cards.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PACKAGE_PIPELINE_H
#define TILE_PACKAGE_PIPELINE_H

#include "tile/Package/Package.h"
#include "tile/Package/Wiring.h"

namespace tile {

/// A call runs the packages in order. One package is the whole model, and then
/// the other members are empty.
struct Pipeline {
  std::vector<Package> packages;
  /// One for each package.
  std::vector<Wiring> wirings = {};
  /// With the whole model's positions. A card has those in which it takes part.
  std::vector<EntryPoint> entries = {};
};

constexpr int kPipelineVersion = 1;

/// Writes an .ipuexe file: one package as it is, and several as a ZIP archive.
void writePipeline(const Pipeline &pipeline, llvm::raw_ostream &os);
/// The same, for packages that are kept elsewhere.
void writePipeline(ArrayRef<const Package *> packages, ArrayRef<Wiring> wirings,
                   ArrayRef<EntryPoint> entries, llvm::raw_ostream &os);

using PackageReader = function_ref<llvm::Expected<Package>(StringRef)>;
/// Reads either. Whether the wirings suit the packages is checked on loading.
llvm::Expected<Pipeline> readPipeline(StringRef bytes,
                                      PackageReader read = readPackage);
/// The same for the file at `path`, which errors name.
llvm::Expected<Pipeline> readPipelineFile(StringRef path,
                                          PackageReader read = readPackage);

} // namespace tile

#endif // TILE_PACKAGE_PIPELINE_H
