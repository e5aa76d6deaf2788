//===- TestCompiler.h - A kernel compiler with its context ------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_CODEGEN_TESTCOMPILER_H
#define TILE_TEST_UNIT_CODEGEN_TESTCOMPILER_H

#include "tile/CodeGen/KernelCompiler.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

namespace tile::test {

class TestCompiler : public testing::Test {
protected:
  TestCompiler() {
    mlir::DialectRegistry registry;
    registry.insert<mlir::math::MathDialect, mlir::memref::MemRefDialect>();
    KernelCompiler::getDependentDialects(registry);
    context.appendDialectRegistry(registry);
    context.loadAllAvailableDialects();
  }

  /// `text` is a func.func.
  const planner::Computation &intern(StringRef text) {
    auto function = mlir::parseSourceString(
        text, mlir::ParserConfig(&context, /*verifyAfterParse=*/false));
    return compiler.intern(mlir::cast<mlir::func::FuncOp>(*function), {"test"});
  }

  planner::Calls getCalls(const planner::Computation &computation,
                          const planner::Nest &nest) {
    planner::Calls calls;
    compiler.appendCalls(computation, nest, calls);
    return calls;
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  KernelCompiler compiler{&context};
};

} // namespace tile::test

#endif // TILE_TEST_UNIT_CODEGEN_TESTCOMPILER_H
