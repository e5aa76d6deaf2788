//===- ConstantNames.h - Fresh names for constants --------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_CONSTANTNAMES_H
#define TILE_DIALECT_MID_TRANSFORMS_CONSTANTNAMES_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

namespace tile::mid {

/// Numbers constants after a prefix, skipping the names that are in use.
class ConstantNames {
public:
  /// Reserves those of the arguments and constants of `function`.
  ConstantNames(mlir::func::FuncOp function, StringRef prefix);

  /// Goes on in another function, and reserves its names too.
  void enter(mlir::func::FuncOp other);
  void reserve(StringRef name) { used.insert(name); }
  std::string take();
  /// A constant with a fresh name, at the start of the function.
  mlir::Value create(mlir::OpBuilder &builder, mlir::Location location,
                     mlir::ElementsAttr value);

private:
  mlir::func::FuncOp function;
  StringRef prefix;
  llvm::StringSet<> used;
  int next = 0;
};

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_CONSTANTNAMES_H
