// RUN: tile-opt %root/docs/examples/siglip_mlp.mlir --canonicalize | FileCheck %s

// tile-opt reads upstream dialects and runs upstream passes.
// CHECK-COUNT-2: linalg.matmul
