//===- MidInterfaces.td - How ops take part in planning ----*- tablegen -*-===//

#ifndef TILE_MID_INTERFACES_TD
#define TILE_MID_INTERFACES_TD

include "mlir/IR/Interfaces.td"

def Mid_Plannable : OpInterface<"Plannable"> {
  let cppNamespace = "::tile::mid";
  let description = [{
    An op that offers the planner ways to lay it out. The planner sees only the
    candidates' forms and costs, and picks one.
  }];
  let methods = [
    InterfaceMethod<
      "Lists the ways worth trying, or none if the op cannot be laid out.",
      "std::vector<::tile::planner::Candidate>", "getCandidates",
      (ins "const ::tile::mid::PlanningContext &":$context)>,
    InterfaceMethod<[{
        Builds the planned ops for a candidate, on operands that are in its
        forms, and returns their results.
      }],
      "::llvm::SmallVector<::mlir::Value>", "materialize",
      (ins "::mlir::OpBuilder &":$builder,
           "const ::tile::planner::Candidate &":$candidate,
           "::mlir::ValueRange":$operands)>
  ];
}

def Mid_TileLocal : OpInterface<"TileLocal"> {
  let cppNamespace = "::tile::mid";
  let description = [{
    A planned op that each tile computes from its own pieces of the operands.
  }];
  let methods = [
    InterfaceMethod<
      "Whether the layouts put on each tile what its kernels need.",
      "bool", "hasSuitableLayouts", (ins "::tile::mid::OpKernels &":$kernels)>,
    InterfaceMethod<[{
        Visits each tile with its calls, whose buffers are the results and then
        the operands. The layouts must be suitable.
      }],
      "void", "forEachCall",
      (ins "::tile::mid::OpKernels &":$kernels,
           "::llvm::function_ref<void(int, const ::tile::planner::Calls &)>":$visit)>
  ];
}

def Mid_Fusible : OpInterface<"Fusible"> {
  let cppNamespace = "::tile::mid";
  let description = [{
    An op that ends with one kernel over each shard of its only result. It can
    start a `mid.fused`, and continue one if it is elementwise.
  }];
  let methods = [
    InterfaceMethod<
      "Whether each element of its result needs only one of each operand.",
      "bool", "isElementwise">,
    InterfaceMethod<[{
        Gives a function from a shard of the planned result to that kernel,
        whose buffers are the result and then the operands.
      }],
      "::tile::mid::Sweeper", "getSweeper",
      (ins "::tile::mid::OpKernels &":$kernels)>
  ];
}

#endif // TILE_MID_INTERFACES_TD
