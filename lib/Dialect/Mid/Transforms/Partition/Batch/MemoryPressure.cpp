//===- MemoryPressure.cpp - How full a call's tensors make the card -------===//

#include "tile/Dialect/Mid/Transforms/Batching.h"

#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"
#include "tile/Planner/Graph.h"

#include "llvm/ADT/MapVector.h"

#include <numeric>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
/// A tensor on the card, between two ops by their numbers.
struct Life {
  double bytes = 0;
  size_t first = 0, last = 0;
};
} // namespace

/// What the card holds of `root` for a reader of `operand`.
static double getBytes(Value root, OpOperand &operand) {
  Value typed = isHostValue(root) ? operand.get() : root;
  double bytes = isUploadedOnce(root) && getWantedFp8Scale(operand)
                     ? 1
                     : getByteSize(*getScalarType(getElementTypeOrSelf(typed)));
  Value sequence = getSequence(root);
  return bytes * getNumElements(getShapeOf(sequence ? sequence : root));
}

std::optional<double> mid::getMemoryPressure(func::FuncOp function,
                                             int numTiles) {
  llvm::MapVector<Value, Life> lives;
  DenseMap<Operation *, size_t> numbers;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    size_t number = numbers.size();
    numbers[op] = number;
    auto repeat = dyn_cast<RepeatOp>(op);
    if (op->getNumResults() == 1 &&
        isHostValue(getOrigin(op->getResult(0)).root))
      return WalkResult::skip();
    if (!isa<ViewOp>(op))
      for (OpOperand &operand : op->getOpOperands().take_front(
               repeat ? repeat.getCarried().size() : op->getNumOperands())) {
        Value root = getOrigin(operand.get()).root;
        Life &life = lives[root];
        life.bytes = std::max(life.bytes, getBytes(root, operand));
        life.first = numbers.lookup(root.getDefiningOp());
        life.last = number;
      }
    return repeat || op == function ? WalkResult::advance()
                                    : WalkResult::skip();
  });

  double room = double(planner::getAvailableBytes()) * numTiles;
  std::vector<double> held(numbers.size() + 1);
  for (const auto &[root, life] : lives) {
    if (isUploadedOnce(root)) {
      room -= life.bytes;
    } else if (getSequence(root) || findIteration(root)) {
      held.front() += life.bytes;
    } else {
      held[life.first] += life.bytes;
      held[life.last + 1] -= life.bytes;
    }
  }
  std::partial_sum(held.begin(), held.end(), held.begin());
  return room > 0 ? std::optional(*llvm::max_element(held) / room)
                  : std::nullopt;
}
