//===- WhileLoops.cpp - Loops whose trips depend on data ------------------===//

#include "WhileLoops.h"

#include "CountedLoops.h"
#include "FlattenBranches.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

/// A loop with an empty body, which runs while its first value holds.
static scf::WhileOp createLoop(OpBuilder &builder, Location location,
                               ValueRange initial) {
  return scf::WhileOp::create(
      builder, location, initial.getTypes(), initial,
      [](OpBuilder &before, Location at, ValueRange carried) {
        scf::ConditionOp::create(before, at, carried.front(), carried);
      },
      nullptr);
}

/// Tests once before the loop, and then at the end of its body.
static scf::WhileOp carryCondition(RewriterBase &rewriter, scf::WhileOp loop) {
  Block &test = *loop.getBeforeBody();
  rewriter.setInsertionPoint(loop);
  scf::WhileOp rotated = createLoop(rewriter, loop.getLoc(),
                                    cloneBody(rewriter, test, loop.getInits()));
  scf::YieldOp yield = loop.getYieldOp();
  rewriter.mergeBlocks(loop.getAfterBody(), rotated.getAfterBody(),
                       rotated.getAfterArguments().drop_front());
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(
      yield, cloneBody(rewriter, test, yield.getOperands()));
  rewriter.replaceOp(loop, rotated.getResults().drop_front());
  return rotated;
}

/// Merges `inner`, the first loop in the body of `outer`, into it. A trip of
/// the result is one of `inner`, or else finishes one of `outer`. Until then
/// the outer values stay, and the ops before `inner` give the same again.
static scf::WhileOp absorb(RewriterBase &rewriter, scf::WhileOp outer,
                           scf::WhileOp inner) {
  Location location = inner.getLoc();
  rewriter.setInsertionPoint(outer);
  SmallVector<Value> initial(outer.getInits());
  auto carryZero = [&](Type type) {
    initial.push_back(arith::ConstantOp::create(rewriter, location,
                                                rewriter.getZeroAttr(type)));
  };
  carryZero(rewriter.getI1Type());
  llvm::for_each(inner.getResultTypes(), carryZero);
  scf::WhileOp merged = createLoop(rewriter, outer.getLoc(), initial);
  ValueRange carried = merged.getAfterArguments();
  ValueRange outerValues = carried.take_front(outer.getNumResults());
  Value isInside = carried[outerValues.size()];
  Block *body = merged.getAfterBody();
  rewriter.mergeBlocks(outer.getAfterBody(), body, outerValues);
  rewriter.replaceOp(outer, merged.getResults().take_front(outerValues.size()));

  Block *rest = rewriter.splitBlock(body, std::next(inner->getIterator()));
  rewriter.setInsertionPoint(inner);
  SmallVector<Value> innerValues(carried.take_back(inner.getNumResults()));
  for (auto [value, first] : llvm::zip_equal(innerValues, inner.getInits()))
    value = arith::SelectOp::create(rewriter, location, isInside, value, first);
  Value goesOn = innerValues.front();
  auto branch =
      scf::IfOp::create(rewriter, location, carried.getTypes(), goesOn,
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  scf::YieldOp::create(rewriter, location, branch.getResults());

  rewriter.mergeBlocks(inner.getAfterBody(), branch.thenBlock(), innerValues);
  branch.thenYield()->insertOperands(0, goesOn);
  branch.thenYield()->insertOperands(0, outerValues);
  rewriter.mergeBlocks(rest, branch.elseBlock());
  branch.elseYield().getResultsMutable().append(goesOn);
  branch.elseYield().getResultsMutable().append(innerValues);
  rewriter.replaceOp(inner, innerValues);
  flattenBranch(rewriter, branch);
  return merged;
}

scf::WhileOp frontend::shapeWhile(RewriterBase &rewriter, scf::WhileOp loop) {
  loop = carryCondition(rewriter, loop);
  while (true) {
    auto inner = loop.getAfter().getOps<scf::WhileOp>();
    if (inner.empty())
      return loop;
    loop = absorb(rewriter, loop, shapeWhile(rewriter, *inner.begin()));
  }
}
