//===- Plugin.cpp - Tilestack's dialects and passes for mlir-opt ----------===//

#include "tile/Registration/Registration.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tilestack", TILE_VERSION,
          [](mlir::DialectRegistry *registry) {
            tile::registerDialects(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tilestack", TILE_VERSION,
          tile::registerPasses};
}
