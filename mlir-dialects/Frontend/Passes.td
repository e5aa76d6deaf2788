//===- Passes.td - Passes on what frontends write ----------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

class FrontendPass<string name> : Pass<"frontend-" # name, "::mlir::func::FuncOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def LowerTosaPass : FrontendPass<"lower-tosa"> {
  let summary = "Rewrites TOSA into linalg, tensor and arith";
  let description = [{
    Applies upstream's patterns. An op that none of them takes stays as it is.
  }];
}

def ExpandMathPass : FrontendPass<"expand-math"> {
  let summary = "Spells compound arithmetic in simple steps";
  let description = [{
    Expands `math.fma`, `clampf`, `fpowi`, `isfinite`, `isinf` and `isnan`, and
    `affine.apply`. An input of a `linalg.generic` whose indexing map divides is
    read by a `tensor.extract` in the body instead.
  }];
}

def DecomposeAggregatesPass : FrontendPass<"decompose-aggregates"> {
  let summary = "Writes out `linalg.pack`, `linalg.unpack` and `linalg.softmax`";
  let description = [{
    Their shapes must be static, or they stay as they are.
  }];
}

def EraseSignednessPass : FrontendPass<"erase-signedness"> {
  let summary = "Makes every integer type signless";
  let description = [{
    Also removes the casts between such types. An argument or result that was
    unsigned gets `tile.numbers = "unsigned"`.
  }];
}

def SplitComplexPass : FrontendPass<"split-complex"> {
  let summary = "Splits complex numbers into their real and imaginary parts";
  let description = [{
    Each complex tensor becomes two real ones, and each contraction four. A
    complex argument, result or constant becomes one tensor with a last dimension
    of 2, which has the same bytes. An argument or result then gets
    `tile.numbers = "complex"`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def LowerStablehloPass : FrontendPass<"lower-stablehlo"> {
  let summary = "Rewrites the control flow and hints that JAX leaves in StableHLO";
  let description = [{
    `stablehlo.while`, `case` and `if`, in generic form, become `scf.while` and
    `scf.if`. Barriers and sharding constraints give their operands, and a
    `stablehlo.reduce` of nothing gives its initial values, and one along no
    dimension its inputs. `stablehlo.select_and_scatter` becomes two reductions.
  }];
}

def LowerAttentionPass : FrontendPass<"lower-attention"> {
  let summary = "Writes out `tm_tensor.attention` as two products and a softmax";
  let description = [{
    A float mask is added to the scores, and an `i1` mask hides those where it
    is false. A query that sees no key gives zeros, as in PyTorch.
  }];
}

def RefineShapesPass : FrontendPass<"refine-shapes"> {
  let summary = "Makes shapes static that follow from static ones";
  let description = [{
    Moves known shapes past the casts that forget them, and into the types of
    the function's results.
  }];
}

def DropEmptyTensorsPass : FrontendPass<"drop-empty-tensors"> {
  let summary = "Removes all work on tensors without elements";
  let description = [{
    Reductions and products over nothing give their initial values. Afterwards
    such a tensor can only be an argument, which is not read. One number keeps the
    place of an empty result, whose type becomes its attribute `tile.empty`.
  }];
}

def UnrollLoopsPass : FrontendPass<"unroll-loops"> {
  let summary = "Counts the trips of loops, and writes out those that are not to stay";
  let description = [{
    A loop with known trips, even a `while`, becomes an `scf.for` from 0 in steps
    of 1. Any other becomes an `scf.while`.

    A counted loop stays if it uses its counter only to take members of
    arguments or constants, or if it would be long when written out. Loops in a
    scalar body are unrolled. So is a loop of up to 64 trips that computes with its
    counter around a `while`, whose trips may then be known.
  }];
  let options = [
    Option<"onlyOver", "only-over", "std::string", "",
           "Unroll every counted loop that is in another, or needs its counter for more "
           "than to number the members of constants, and of arguments with this attribute">
  ];
}

def AssertIndicesPass : FrontendPass<"assert-indices"> {
  let summary = "Asserts that computed indices are in range";
  let description = [{
    Adds a `cf.assert` for each index of `tensor.extract` and `tensor.insert`, and
    for each dynamic offset of a slice. An element that a select in the same block
    discards may have any index.
  }];
  let options = [
    Option<"onlyFoldable", "only-foldable", "bool", "false",
           "Only the reads that canonicalization would fold, as those of a splat">
  ];
}

def FlattenBranchesPass : FrontendPass<"flatten-branches"> {
  let summary = "Replaces each `scf.if` by both its branches and a selection";
  let description = [{
    Where a branch is not taken, its assertions hold, its divisors are 1 and its
    `while` loops do not run. Its reads and writes keep their indices, which may
    then be out of range, and are marked `tile.speculated`.
  }];
}

def JoinInsertionsPass : FrontendPass<"join-insertions"> {
  let summary = "Builds a tensor once that a chain of ops writes part by part";
  let description = [{
    A chain is of `tensor.insert_slice` and `tensor.insert` at known positions,
    with equal strides, or of `tensor.concat`. Its parts may overlap, and come in
    any order. The tensor is put together by `tensor.concat` at the end, and a
    known slice that is read on the way comes from the parts that lie there. Any
    other read ends the chain.

    A chain of up to four links is joined only if it just fills its tensor.
  }];
}

def ShapeLoopsPass : FrontendPass<"shape-loops"> {
  let summary = "Gives the loops that stay the forms that the card runs";
  let description = [{
    The counter of an `scf.for` then only takes whole members of tensors whose
    first extent is the number of trips; all else reads a counter that is
    carried. An `scf.while` carries its condition first, and only passes its
    values on before the body.

    It is an error if a loop is left in a scalar body.
  }];
}

def SpellOutConversionsPass : FrontendPass<"spell-out-conversions"> {
  let summary = "Writes out what PyTorch means by its conversions";
  let description = [{
    torch-mlir and JAX export the same casts, but mean different things by them.
    The ops themselves have JAX's meaning in this compiler. So the pass rewrites
    those in the bodies of `linalg.generic`, unless the module has a
    `jax.` or `mhlo.` attribute:

    - The floor of a quotient of two integers, taken in `f64`, becomes an integer
      division.
    - Any other `fptosi` goes to `i32` or `i64`, gives the least integer if the value
      does not fit that, and then wraps into a narrower type.
    - A `truncf` saturates if it is to `f8E4M3FN`, or of the largest `f64`.
    - An `f64` number that is compared with a widened value is rounded to that
      value's own type.
    - A `powf` in `f64` between conversions is taken in the type of its result.
  }];
}
