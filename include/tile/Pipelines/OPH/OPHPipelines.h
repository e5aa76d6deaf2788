//===- OPHPipelines.h - From a law to LLVM ----------------------*- C++ -*-===//

#ifndef TILE_PIPELINES_OPH_OPHPIPELINES_H
#define TILE_PIPELINES_OPH_OPHPIPELINES_H

namespace mlir {
class DialectRegistry;
class OpPassManager;
} // namespace mlir

namespace tile::oph {

struct SpecializePassOptions;

/// Takes a law as written to one fused layer on packed fields.
void buildOptimizePipeline(mlir::OpPassManager &passes,
                           const SpecializePassOptions &options, bool hasCuts);

/// Takes an optimized law to the LLVM dialect.
void buildLowerPipeline(mlir::OpPassManager &passes, unsigned level);

/// Adds what parsing a law and translating its loop to LLVM IR need.
void registerLawDialects(mlir::DialectRegistry &registry);

/// Registers the passes, and the pipelines oph-optimize and oph-lower-to-llvm.
void registerPassesAndPipelines();

/// Registers the translation oph-to-llvmir.
void registerLawToLLVMIRTranslation();

} // namespace tile::oph

#endif // TILE_PIPELINES_OPH_OPHPIPELINES_H
