//===- ScalarOps.cpp - The operations of the graph's nodes ----------------===//

#include "ScalarOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

constexpr StringLiteral kMnemonics[] = {
#define TILE_SCALAR_OP(Name, mnemonic, slow) mnemonic,
#include "ScalarOps.def"
};

bool importer::isSlow(ScalarOp op) {
  static constexpr bool kSlow[] = {
#define TILE_SCALAR_OP(Name, mnemonic, slow) slow,
#include "ScalarOps.def"
  };
  return kSlow[int(op)];
}

std::optional<ScalarOp> importer::getScalarOp(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect != "arith" && dialect != "math")
    return std::nullopt;
  std::string mnemonic = op->getName().stripDialect().str();
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    mnemonic += "_" + stringifyEnum(compare.getPredicate()).str();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    mnemonic += "_" + stringifyEnum(compare.getPredicate()).str();
  const auto *found = llvm::find(kMnemonics, mnemonic);
  if (found == std::end(kMnemonics))
    return std::nullopt;
  return ScalarOp(found - kMnemonics);
}

Value importer::createScalarOp(OpBuilder &builder, Location location,
                               ScalarOp op, Type type, ValueRange operands) {
  auto [name, predicate] = kMnemonics[int(op)].split('_');
  if (name == "cmpf")
    return arith::CmpFOp::create(builder, location,
                                 *arith::symbolizeCmpFPredicate(predicate),
                                 operands[0], operands[1]);
  if (name == "cmpi")
    return arith::CmpIOp::create(builder, location,
                                 *arith::symbolizeCmpIPredicate(predicate),
                                 operands[0], operands[1]);
  StringAttr full = builder.getStringAttr("arith." + name);
  if (!RegisteredOperationName::lookup(full, builder.getContext()))
    full = builder.getStringAttr("math." + name);
  return builder.create(location, full, operands, type)->getResult(0);
}
