//===- Legality.cpp - The arithmetic that comes in, and that goes out -----===//

#include "tile/Dialect/Worker/Transforms/Legalize.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::math;

bool tile::worker::isLegalizable(Operation *op) {
  return isa<ConstantOp, SelectOp, BitcastOp,
             // Integers.
             AddIOp, SubIOp, MulIOp, AndIOp, OrIOp, XOrIOp, ShLIOp, ShRSIOp,
             ShRUIOp, MinSIOp, MaxSIOp, MinUIOp, MaxUIOp, DivSIOp, DivUIOp,
             CeilDivSIOp, CeilDivUIOp, FloorDivSIOp, RemSIOp, RemUIOp, IPowIOp,
             AbsIOp, CountLeadingZerosOp, CountTrailingZerosOp, CtPopOp, CmpIOp,
             // Floats.
             AddFOp, SubFOp, MulFOp, DivFOp, RemFOp, NegFOp, AbsFOp, CopySignOp,
             MinimumFOp, MaximumFOp, MinNumFOp, MaxNumFOp, CmpFOp, FloorOp,
             CeilOp, RoundOp, RoundEvenOp, TruncOp, PowFOp, ExpOp, Exp2Op,
             ExpM1Op, LogOp, Log2Op, Log10Op, Log1pOp, SqrtOp, RsqrtOp, CbrtOp,
             SinOp, CosOp, TanOp, AsinOp, AcosOp, AtanOp, Atan2Op, SinhOp,
             CoshOp, TanhOp, AsinhOp, AcoshOp, AtanhOp, ErfOp, ErfcOp,
             // Conversions.
             ExtSIOp, ExtUIOp, TruncIOp, ExtFOp, TruncFOp, SIToFPOp, UIToFPOp,
             FPToSIOp, FPToUIOp>(op);
}
