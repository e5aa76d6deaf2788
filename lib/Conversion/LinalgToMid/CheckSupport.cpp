//===- CheckSupport.cpp - Lists what cannot be imported -------------------===//

#include "Import.h"

#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Frontend/OrderingOps.h"
#include "tile/Target/Layout/Limits.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

constexpr double kMostElements = 0x1p31 - 1;
/// As in NumPy.
constexpr int64_t kMostRank = 64;
/// How many places an error points at, besides its own.
constexpr size_t kMostNotes = 4;

static double countElements(ArrayRef<int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
}

std::string importer::findTypeProblem(Type type) {
  if (isa<ShapedType>(type) && !isa<TensorType>(type))
    return llvm::formatv("unsupported type '{0}'", type);
  if (auto tensor = dyn_cast<TensorType>(type)) {
    if (!tensor.hasStaticShape())
      return "dynamic shape; export the model with fixed sizes";
    if (cast<RankedTensorType>(type).getEncoding())
      return "unsupported tensor encoding";
    if (tensor.getRank() > kMostRank)
      return llvm::formatv("tensor of more than {0} dimensions", kMostRank);
    if (countElements(tensor.getShape()) > kMostElements)
      return "tensor of 2^31 elements or more";
  }
  if (!mid::getScalarType(mid::getStoredType(getElementTypeOrSelf(type))))
    return llvm::formatv("unsupported type '{0}'", getElementTypeOrSelf(type));
  return {};
}

static std::string findSignatureProblem(Type type) {
  if (!isa<TensorType>(type) || getElementTypeOrSelf(type).isIndex())
    return llvm::formatv("arguments and results must be tensors of integers or "
                         "floats, not '{0}'",
                         type);
  return findTypeProblem(type);
}

static std::string findLinalgProblem(linalg::LinalgOp op) {
  if (countElements(op.getStaticLoopRanges()) > kMaxElements)
    return "more than 2^40 iterations";
  SmallVector<SmallVector<unsigned>> kept;
  for (OpOperand &output : op.getDpsInitsMutable()) {
    std::optional<SmallVector<unsigned>> loops = getResultLoops(op, output);
    if (!loops)
      return "result whose indices are neither loops nor constants";
    llvm::sort(kept.emplace_back(*loops));
  }
  for (auto [output, loops] : llvm::zip_equal(op.getDpsInitsMutable(), kept)) {
    Value state = op.getMatchingBlockArgument(&output);
    SetVector<Operation *> dependents;
    getForwardSlice(state, &dependents);
    if (loops.size() < op.getNumLoops() &&
        llvm::any_of(dependents, llvm::IsaPred<tensor::ExtractOp>))
      return "an index depends on the state of a reduction";
    for (auto [next, others] :
         llvm::zip_equal(op.getBlock()->back().getOperands(), kept))
      if (others != loops &&
          (next == state || dependents.contains(next.getDefiningOp())))
        return "results that depend on each other, but reduce different loops";
  }
  return {};
}

bool importer::isInMidBody(Operation *op) {
  Operation *parent = op->getParentOp();
  return isa_and_present<mid::MidDialect>(parent->getDialect()) &&
         !isa<mid::RepeatOp>(parent);
}

static bool isKnown(Operation *op) {
  return mid::isScalarArithmetic(op) ||
         isa_and_present<mid::MidDialect>(op->getDialect()) ||
         isa<arith::IndexCastOp, arith::IndexCastUIOp, cf::AssertOp,
             func::ReturnOp, linalg::IndexOp, linalg::LinalgOp, linalg::YieldOp,
             scf::ConditionOp, scf::ForOp, scf::WhileOp, scf::YieldOp,
             tensor::CastOp, tensor::CollapseShapeOp, tensor::ConcatOp,
             tensor::EmptyOp, tensor::ExpandShapeOp, tensor::ExtractOp,
             tensor::ExtractSliceOp, tensor::FromElementsOp, tensor::GenerateOp,
             tensor::InsertOp, tensor::InsertSliceOp, tensor::PadOp,
             tensor::ReshapeOp, tensor::SplatOp, tensor::YieldOp>(op);
}

static bool isInScalarBody(Operation *op) {
  return op->getParentOfType<linalg::LinalgOp>() ||
         op->getParentOfType<tensor::GenerateOp>() ||
         op->getParentOfType<tensor::PadOp>();
}

static std::string findProblem(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return llvm::formatv("call of '@{0}', whose body is missing or branches",
                         call.getCallee());
  if (isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp,
          ml_program::GlobalStoreOp>(op))
    return llvm::formatv("unsupported global of type '{0}'",
                         op->getNumResults() ? op->getResultTypes().front()
                                             : op->getOperandTypes().front());
  if (!isKnown(op) && !frontend::isOrderingOp(op))
    return llvm::formatv("unsupported op '{0}'", op->getName());
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(types, op->getOperandTypes());
  // A scatter over a whole tensor has index vectors without entries.
  bool mayBeEmpty = frontend::isOrderingOp(op) ||
                    (isa<tensor::EmptyOp>(op) && !op->use_empty() &&
                     llvm::all_of(op->getUsers(), frontend::isOrderingOp));
  for (Type type : types) {
    if (std::string problem = findTypeProblem(type); !problem.empty())
      return problem;
    if (auto tensor = dyn_cast<TensorType>(type);
        tensor && !mayBeEmpty && llvm::is_contained(tensor.getShape(), 0))
      return llvm::formatv("'{0}' of a tensor without elements", op->getName());
  }

  if (isInScalarBody(op) &&
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return llvm::formatv("'{0}' inside a scalar body", op->getName());
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant &&
      !isa<IntegerAttr, FloatAttr, DenseElementsAttr>(constant.getValue()))
    return "constant that is neither dense nor a resource";
  if (auto rounding = dyn_cast<arith::TruncFOp>(op)) {
    std::optional<arith::RoundingMode> mode = rounding.getRoundingmode();
    if (mode && *mode != arith::RoundingMode::to_nearest_even)
      return llvm::formatv("unsupported rounding mode '{0}'",
                           arith::stringifyRoundingMode(*mode));
  }
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return findLinalgProblem(structured);
  return {};
}

LogicalResult importer::checkSupport(func::FuncOp entry) {
  llvm::MapVector<StringAttr, SmallVector<Location>> problems;
  auto record = [&](const std::string &problem, Location location) {
    if (!problem.empty())
      problems[StringAttr::get(entry.getContext(), problem)].push_back(
          location);
  };
  for (BlockArgument argument : entry.getArguments())
    record(findSignatureProblem(argument.getType()), argument.getLoc());
  for (Type type : entry.getResultTypes())
    record(findSignatureProblem(type), entry.getLoc());
  if (entry.getNumResults() == 0 && mid::getWrittenGlobals(entry).empty())
    record("the function returns nothing", entry.getLoc());

  entry.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<mid::StateAccess>(op) && isInScalarBody(op))
      record("a mutable global is used inside a scalar body", op->getLoc());
    // What a terminator passes on has been reported where it was made, and mid
    // verifies its own ops.
    if (!op->hasTrait<OpTrait::ReturnLike>() && !isInMidBody(op) &&
        !isa_and_present<mid::MidDialect>(op->getDialect()))
      record(findProblem(op), op->getLoc());
    return isKnown(op) ? WalkResult::advance() : WalkResult::skip();
  });

  for (auto &[problem, locations] : problems) {
    InFlightDiagnostic error = emitError(locations.front(), problem.getValue());
    if (locations.size() > 1)
      error << " (" << locations.size() << " times)";
    for (Location other :
         ArrayRef(locations).drop_front().take_front(kMostNotes))
      error.attachNote(other) << "also here";
  }
  return success(problems.empty());
}
