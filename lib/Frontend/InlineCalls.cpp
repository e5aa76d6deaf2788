//===- InlineCalls.cpp - Brings callees into the entry function -----------===//
//
// Upstream's inliner also rewrites the callees, leaves calls inside ops that it
// does not know, and has no limit on what it builds.
//
//===----------------------------------------------------------------------===//

#include "OpLimit.h"
#include "Rewriting.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

/// The most calls that may be open at once.
constexpr size_t kDeepestCall = 100;

namespace {

class Inliner {
public:
  explicit Inliner(func::FuncOp entry) : symbols(entry->getParentOp()) {}

  /// What a function would be with all its calls inlined.
  struct Extent {
    uint64_t ops = 0;
    size_t callDepth = 0;
  };

  /// Checks the limits without building anything, visiting each function once.
  FailureOr<Extent> measure(func::FuncOp function) {
    if (auto known = extents.find(function); known != extents.end())
      return known->second;
    Extent extent{.ops = countNestedOps(function)};
    if (failed(checkOpLimit(extent.ops, function.getLoc())))
      return failure();
    open.insert(function);
    WalkResult walk = function.walk(
        [&](Operation *call) -> WalkResult { return addCall(call, extent); });
    open.erase(function);
    if (walk.wasInterrupted())
      return failure();
    return extents[function] = extent;
  }

  void inlineCallsIn(Operation *root) {
    root->walk([&](Operation *call) {
      if (func::FuncOp callee = getInlinableCallee(call))
        inlineCall(call, callee);
    });
  }

private:
  /// StableHLO's composite is a call of its decomposition.
  func::FuncOp getInlinableCallee(Operation *op) {
    FlatSymbolRefAttr name;
    if (auto call = dyn_cast<func::CallOp>(op))
      name = call.getCalleeAttr();
    else if (op->getName().getStringRef() == "stablehlo.composite")
      name = dyn_cast_if_present<FlatSymbolRefAttr>(
          getAttributeOrProperty(op, "decomposition"));
    auto callee = name ? symbols.lookup<func::FuncOp>(name.getAttr()) : nullptr;
    if (!callee || !callee.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(callee.front().back()) ||
        !llvm::equal(op->getOperandTypes(), callee.getArgumentTypes()) ||
        !llvm::equal(op->getResultTypes(), callee.getResultTypes()))
      return nullptr;
    return callee;
  }

  LogicalResult addCall(Operation *call, Extent &caller) {
    func::FuncOp callee = getInlinableCallee(call);
    if (!callee)
      return success();
    if (open.contains(callee))
      return emitError(call->getLoc(), "recursive call");
    if (open.size() + extents.lookup(callee).callDepth > kDeepestCall)
      return emitError(call->getLoc())
             << "calls are nested more than " << kDeepestCall << " deep";
    FailureOr<Extent> extent = measure(callee);
    if (failed(extent))
      return failure();
    caller.ops += extent->ops;
    caller.callDepth = std::max(caller.callDepth, extent->callDepth + 1);
    return checkOpLimit(caller.ops, call->getLoc());
  }

  void inlineCall(Operation *call, func::FuncOp callee) {
    IRRewriter rewriter(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call->getOperands());
    SmallVector<Operation *> clones;
    for (Operation &op : callee.front())
      clones.push_back(rewriter.clone(op, mapping));
    // JAX records a line of source only at the call of a library's function.
    for (Operation *clone : clones)
      clone->walk([&](Operation *op) {
        if (!op->getLoc()->findInstanceOf<FileLineColLoc>())
          op->setLoc(CallSiteLoc::get(op->getLoc(), call->getLoc()));
      });
    Operation *exit = clones.pop_back_val();
    rewriter.replaceOp(call, exit->getOperands());
    rewriter.eraseOp(exit);
    for (Operation *clone : clones)
      inlineCallsIn(clone);
  }

  SymbolTable symbols;
  DenseMap<Operation *, Extent> extents;
  /// The functions that are being measured.
  DenseSet<Operation *> open;
};

} // namespace

LogicalResult frontend::inlineCalls(func::FuncOp entry) {
  Inliner inliner(entry);
  if (failed(inliner.measure(entry)))
    return failure();
  inliner.inlineCallsIn(entry);
  return success();
}
