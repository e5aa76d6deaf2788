//===- Registration.h - Makes Tilestack known to an MLIR tool ---*- C++ -*-===//

#ifndef TILE_REGISTRATION_REGISTRATION_H
#define TILE_REGISTRATION_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace tile {

/// Adds the upstream dialects and extensions in which a model may be written.
void registerUpstreamDialects(mlir::DialectRegistry &registry);

/// Adds Tilestack's own dialects.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers Tilestack's passes and named pipelines.
void registerPasses();

} // namespace tile

#endif // TILE_REGISTRATION_REGISTRATION_H
