//===- Residents.cpp - What entry points share on the card ----------------===//

#include "Residents.h"

#include "ModelGraph.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/GemmNumbers.h"
#include "tile/Target/Layout/Permutations.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The mean number of rows that the products in `body` take through a weight;
/// and then, lower for more, how many weights are read in loops over data.
static std::pair<double, double> getUrgency(Block *body) {
  double weights = 0, work = 0, inLoops = 0;
  for (ArrayRef<Operation *> parts : getProducts(body->getParentOp())) {
    for (Operation *product : parts) {
      ArrayRef<int64_t> result = getShapeOf(product->getResult(0));
      for (OpOperand &factor : product->getOpOperands()) {
        Value root = getOrigin(factor.get()).root;
        if (!isUploadedOnce(root))
          continue;
        double size = double(getNumElements(getShapeOf(factor.get()))) *
                      std::max<int64_t>(getNumMembers(root), 1);
        weights += size;
        work += size * (factor.getOperandNumber() == 0
                            ? result.back()
                            : getNumElements(result.drop_back()));
        inLoops += isInConditionalRepeat(product) ? size : 0;
      }
    }
  }
  return {weights > 0 ? work / weights : INFINITY, -inLoops};
}

SmallVector<Block *> mid::getPlanningOrder(func::FuncOp function) {
  SmallVector<std::pair<std::pair<double, double>, Block *>> bodies;
  for (Block *body : getCallBodies(function))
    bodies.emplace_back(getUrgency(body), body);
  llvm::stable_sort(bodies, llvm::less_first());
  return llvm::to_vector(llvm::make_second_range(bodies));
}

/// Whether two products differ at most in their operands that are no weights.
static bool isSameProduct(Operation *lhs, Operation *rhs) {
  auto isSameFactor = [](Value first, Value second) {
    Origin one = getOrigin(first), other = getOrigin(second);
    return first.getType() == second.getType() &&
           isUploadedOnce(one.root) == isUploadedOnce(other.root) &&
           (!isUploadedOnce(one.root) ||
            (getSupplied(one.root) == getSupplied(other.root) &&
             one.view == other.view));
  };
  return lhs->getName() == rhs->getName() &&
         lhs->getPropertiesAsAttribute() == rhs->getPropertiesAsAttribute() &&
         llvm::equal(lhs->getResultTypes(), rhs->getResultTypes()) &&
         llvm::equal(lhs->getOperands().take_front(2),
                     rhs->getOperands().take_front(2), isSameFactor);
}

/// What the host supplies for the weights of `product`, if it has any.
static Value findWeights(Operation *product) {
  for (Value factor : product->getOperands().take_front(2))
    if (Value root = getOrigin(factor).root; isUploadedOnce(root))
      return getSupplied(root);
  return nullptr;
}

void mid::inheritGrids(Block &body, const PinnedGrids &earlier,
                       PinnedGrids &grids) {
  DenseMap<Value, SmallVector<Operation *, 1>> readers;
  body.getParentOp()->getParentOp()->walk([&](Operation *op) {
    if (earlier.contains(op))
      if (Value weights = findWeights(op))
        readers[weights].push_back(op);
  });
  body.walk([&](Operation *op) {
    if (!isa<Plannable>(op))
      return;
    for (Operation *twin : readers.lookup(findWeights(op)))
      if (isSameProduct(twin, op))
        grids.try_emplace(op, earlier.at(twin));
  });
}

Residents::Key Residents::getKey(Value root) {
  return {getSupplied(root), getNumMembers(root)};
}

void Residents::add(Value root, UploadOp upload) {
  uploads[getKey(root)].push_back(upload);
}

static View getStoredView(UploadOp upload) {
  return upload.getView() ? upload.getViewAttr().getValue()
                          : View(upload.getType().getShape());
}

/// The view that gives `wanted` of a tensor, from `stored` of the same.
static std::optional<View> findWithin(const View &stored, const View &wanted) {
  if (stored == wanted)
    return View(stored.getShape());
  std::optional<View> inverse = invert(stored);
  if (inverse)
    inverse->append(wanted).simplify();
  return inverse;
}

std::optional<Residents::Place>
Residents::find(Value root, const View &wanted, Type type,
                std::optional<int> fp8Scale) const {
  for (UploadOp upload : uploads.lookup(getKey(root)))
    if (getElementTypeOrSelf(upload) == type ||
        (fp8Scale && upload.getFp8Scale() == fp8Scale))
      if (std::optional<View> view = findWithin(getStoredView(upload), wanted))
        return Place{upload, std::move(*view)};
  return std::nullopt;
}

bool Residents::holdsSomeOf(Value root, const View &wanted, Type type) const {
  return llvm::any_of(uploads.lookup(getKey(root)), [&](UploadOp upload) {
    return (getElementTypeOrSelf(upload) == type ||
            (upload.getFp8Scale() && type.isF16())) &&
           getStoredView(upload).mayOverlap(wanted);
  });
}
