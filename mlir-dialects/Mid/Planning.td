//===- Planning.td - The passes that plan a model ----------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def SelectGridsPass : Pass<"mid-select-grids", "::mlir::ModuleOp"> {
  let summary = "Chooses layouts, and leaves one planned function per finalist";
  let description = [{
    Gives every tensor of the model's function a layout, and makes every change
    of layout an op. The function is replaced by ranked finalists, which differ
    in the grids of their GEMMs and are marked with `mid.plan`. The module gets
    `mid.tiles`. See [the planner](../planner.md) for the method and for the
    syntax of a grid.
  }];
  let options = [
    Option<"tiles", "tiles", "int", "1472", "Use only this many tiles">,
    ListOption<"grids", "grids", "std::string",
               "A grid, or auto, for each GEMM in program order">,
    Option<"finalists", "finalists", "unsigned", "4",
           "How many plans to leave, besides any smaller ones to fall back on">,
    Option<"skip", "skip", "unsigned", "0", "Leave out this many best plans">,
    Option<"hostReplicatesInputs", "host-replicates-inputs", "bool", "false",
           "Let the host write an input to every tile that needs it">
  ];
  let dependentDialects = ["::tile::mid::MidDialect"];
}

def RaiseAttentionPass : Pass<"mid-raise-attention", "::mlir::func::FuncOp"> {
  let summary = "Makes one op of two products and the softmax between them";
  let description = [{
    The maps, adds and casts between the first product and the softmax become the
    body of a `mid.attention`. A mask that hides later keys by a comparison of
    positions becomes its `causal` attribute. What almost matches gets a remark.

    The pass runs once types and FP8 scales are settled, so earlier passes see only
    GEMMs. It leaves on each product its place in a list of grids, as
    `mid.gemm_numbers`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def SelectAttentionPass : Pass<"mid-select-attention", "::mlir::func::FuncOp"> {
  let summary = "Chooses a plan for each attention";
  let description = [{
    Has the planner price the [plans](../attention.md) of each `mid.attention`,
    unless a grid for one of its products decides. For separate products the op is
    expanded into GEMMs and a softmax, and for few queries into a GEMM, a map and a
    `mid.mix`. If it is streamed it stays, and if it is also causal its queries are
    interleaved, so that all tiles skip alike.
  }];
  let options = [
    Option<"tiles", "tiles", "int", "1472", "Use only this many tiles">,
    ListOption<"grids", "grids", "std::string",
               "A grid, or auto, for each GEMM in program order">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def SplitGemmsPass : Pass<"mid-split-gemms", "::mlir::func::FuncOp"> {
  let summary = "Cuts up GEMMs that no grid has room for";
  let description = [{
    A grid copies each block of an operand to many tiles, so a GEMM needs far
    more memory than its tensors. One that cannot fit beside the parameters
    becomes a sum of GEMMs over blocks of its inner dimension, which run one
    after the other. All but the first are marked `mid.continues`.

    An op also gets a whole copy of a parameter that others read too, such as a
    tied embedding. If that would take most of the room, a GEMM is cut in the
    same way, and a gather into blocks of its table's columns.
  }];
  let options = [Option<"tiles", "tiles", "int", "1472", "Use only this many tiles">];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def RelaxInfinitiesPass : Pass<"mid-relax-infinities", "::mlir::func::FuncOp"> {
  let summary = "Marks the adds and softmaxes that need not keep infinities";
  let description = [{
    The card's F16 arithmetic reads an infinity as NaN, and is several times
    faster than code that keeps one. GEMMs, GELUs, norms and softmaxes never
    give an infinity, and all but `mid.softmax_exp` turn one into NaN. A constant
    may be seen to hold none. Following values through views, adds and repeats,
    this pass marks:

    - what makes the operand of an F16 GEMM or GELU as `mid.finite`, so that an
      infinity there fails the call. After an op that cannot look for one, such as
      a gather, it adds a map that does;
    - an F16 op whose result only reaches a softmax, an `exp` or a comparison, as
      `mid.exponent`: it may overflow to −∞ without failing the call;
    - a body's `arith.extf` of a finite operand as `ninf`;
    - likewise a map's rounding of an F16 GEMM's F32 sums, if the bias that it may
      add is finite, or its readers would all lose an infinity;
    - likewise the F16 steps of a map that only adds and multiplies finite operands,
      whose overflow the hardware's flag then tells;
    - an add that only softmaxes read, and whose first operand is finite, as
      `masking`;
    - any other add whose readers would all lose an infinity, as `finite`;
    - a `mid.softmax_exp` of finite scores as `finite`.
  }];
}

def FoldBiasesPass : Pass<"mid-fold-biases", "::mlir::func::FuncOp"> {
  let summary = "Makes a row of parameters that is added to a product the bias of its GEMM";
  let description = [{
    The row comes from a `finite` add or from a GELU that alone reads the
    product. The planner can then start the sums from it, or make it one more
    term where partial sums are added up.
  }];
}

def JoinGemmsPass : Pass<"mid-join-gemms", "::mlir::func::FuncOp"> {
  let summary = "Makes one op of GEMMs that multiply one matrix by several parameters";
  let description = [{
    Up to four such GEMMs that follow each other, as those of queries, keys and values
    do, become a `mid.joint_gemm`. They must agree in their types and FP8 scales, and
    some [shared grid](../planner.md#shared-grids) must fit in half of the free memory.
    If only some have a bias, the others get zeros. A GEMM stays alone if it is given a
    grid that is not a shared one.
  }];
  let options = [
    Option<"tiles", "tiles", "int", "1472", "Use only this many tiles">,
    ListOption<"grids", "grids", "std::string",
               "A grid, or auto, for each GEMM in program order">
  ];
}

def PeelRowsPass : Pass<"mid-peel-rows", "::mlir::func::FuncOp"> {
  let summary = "Computes only those rows of the last layer that the model reads";
  let description = [{
    A classifier reads one token of each sequence, and so do a decoder's last logits. If
    at most a quarter of a GEMM's rows matter in the last iteration of the last repeat,
    that iteration is written out. Its GEMMs, norms and elementwise ops then compute
    only those rows.

    The repeat stays whole if it has under three iterations, collects values, or has
    GEMMs whose weights all layers share; and if parameters take over 60% of the memory.
  }];
  let options = [Option<"tiles", "tiles", "int", "1472", "Use only this many tiles">];
}

def SinkUpdatesPass : Pass<"mid-sink-updates", "::mlir::func::FuncOp"> {
  let summary = "Moves each update of state behind the steps that are ready before it";
  let description = [{
    A decoder writes its new key to the cache, and only then works on its query. In that
    order the two would travel in separate phases. So a `mid.store_at` moves behind each
    later op that takes fewer steps to reach, as far as the first that needs its global.
  }];
}
