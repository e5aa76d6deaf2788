//===- Legalize.td - Arithmetic that a worker can do -------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def LegalizeArithmeticPass : Pass<"worker-legalize-arithmetic"> {
  let summary = "Rewrites arithmetic into the ops and types that a worker has";
  let description = [{
    Takes `arith` and `math` ops on scalars and 1-D vectors, with the meanings
    of [Arithmetic](../arithmetic.md), and leaves straight-line code in which
    every op is an instruction or a few, with the hardware's own meaning:

    | Type | Ops that remain |
    |---|---|
    | `f32` | `addf subf mulf divf negf absf copysign cmpf select exp exp2 log log2 tanh sqrt rsqrt floor ceil trunc round roundeven`; `maxnumf minnumf` with `nnan`; conversions and bitcasts to and from `i32`, of values that fit |
    | `f16` | `negf absf copysign cmpf select`; `maxnumf minnumf` with `nnan`; `addf subf mulf exp exp2 log log2 tanh extf truncf` with `ninf`; bitcasts to and from the low half of an `i32` |
    | FP8 | `scaling_extf scaling_truncf` |
    | `i32` | `addi subi muli andi ori xori minsi maxsi cmpi select ctlz ctpop absi`; shifts by 0 to 31 |
    | `i1` | `andi ori xori select`, and `extui` to `i32` |

    `f64`, `bf16` and all other ops on FP8 become ops on their bits.

    The result is the hardware's arithmetic and no longer MLIR's: it gives
    infinities to ops marked `ninf`, and counts on what the hardware does with
    them. So run the pass once, and fold no floats after it.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect",
    "::mlir::vector::VectorDialect"
  ];
}
