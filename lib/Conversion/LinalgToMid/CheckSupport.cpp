//===- CheckSupport.cpp - Lists what cannot be imported -------------------===//

#include "Importer.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/MapVector.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::importer;

/// The most elements of a tensor, and the most iterations of a linalg op.
constexpr double kMostElements = 0x1p31 - 1, kMostIterations = 0x1p48;
/// As in NumPy.
constexpr int64_t kMostRank = 64;
/// How many places an error points at, besides its own.
constexpr size_t kMostNotes = 4;

std::optional<ScalarType> importer::getComputeType(Type type) {
  type = getElementTypeOrSelf(type);
  if (type.isIndex())
    return ScalarType::I64;
  if (type.isBF16() || type.isF64())
    return ScalarType::F32;
  std::optional<ScalarType> scalar = mid::getScalarType(type);
  return scalar == ScalarType::F8 ? std::nullopt : scalar;
}

static double countElements(ArrayRef<int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
}

static std::string findTypeProblem(Type type) {
  if (isa<ShapedType>(type) && !isa<TensorType>(type))
    return llvm::formatv("unsupported type '{0}'", type);
  if (auto tensor = dyn_cast<TensorType>(type)) {
    if (!tensor.hasStaticShape())
      return "dynamic shape; export the model with fixed sizes";
    if (cast<RankedTensorType>(type).getEncoding())
      return "unsupported tensor encoding";
    if (tensor.getRank() > kMostRank)
      return llvm::formatv("tensor of more than {0} dimensions", kMostRank);
    double count = countElements(tensor.getShape());
    if (count == 0)
      return "tensor without elements";
    if (count > kMostElements)
      return "tensor of 2^31 elements or more";
  }
  if (!getComputeType(type))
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
  if (countElements(op.getStaticLoopRanges()) > kMostIterations)
    return "more than 2^48 iterations";
  std::optional<SmallVector<unsigned>> firstLoops;
  for (OpOperand &output : op.getDpsInitsMutable()) {
    std::optional<SmallVector<unsigned>> loops = getResultLoops(op, output);
    if (!loops)
      return "result that is not indexed by a permutation of the loops";
    llvm::sort(*loops);
    if (firstLoops && firstLoops != loops)
      return "results that reduce different loops";
    firstLoops = loops;
  }
  return {};
}

static std::string findConstantProblem(Attribute value) {
  if (!isa<IntegerAttr, FloatAttr, DenseElementsAttr>(value))
    return "constant that is neither dense nor a resource";
  if (auto splat = dyn_cast<SplatElementsAttr>(value))
    value = splat.getSplatValue<Attribute>();
  auto real = dyn_cast<FloatAttr>(value);
  if (real && real.getValue().isFinite() && !real.getValue().isLargest() &&
      std::isinf(float(real.getValueAsDouble())))
    return llvm::formatv("{0} overflows F32, in which it is computed", real);
  return {};
}

static bool isKnown(Operation *op) {
  return getScalarOp(op) ||
         isa<affine::AffineApplyOp, arith::IndexCastOp, arith::IndexCastUIOp,
             cf::AssertOp, func::CallOp, func::ReturnOp, linalg::IndexOp,
             linalg::LinalgOp, linalg::YieldOp, math::ClampFOp, math::FmaOp,
             math::FPowIOp, math::IsFiniteOp, math::IsInfOp, math::IsNaNOp,
             mid::ConstantOp, scf::ForOp, scf::IfOp, scf::YieldOp,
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
  if (!isKnown(op))
    return llvm::formatv("unsupported op '{0}'", op->getName());
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(types, op->getOperandTypes());
  for (Type type : types)
    if (std::string problem = findTypeProblem(type); !problem.empty())
      return problem;

  if (isInScalarBody(op) && !isa<arith::ConstantOp, mid::ConstantOp>(op) &&
      (isa<func::CallOp>(op) ||
       llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>)))
    return llvm::formatv("'{0}' inside a scalar body", op->getName());
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return findConstantProblem(constant.getValue());
  auto isWidened = [](Type type) {
    return isa<BFloat16Type, Float64Type>(getElementTypeOrSelf(type));
  };
  if (isa<arith::BitcastOp>(op) && llvm::any_of(types, isWidened))
    return "bitcast of bf16 or f64, which are computed in F32";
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

FailureOr<SmallVector<func::FuncOp>>
importer::checkSupport(func::FuncOp entry) {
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
  if (entry.getNumResults() == 0)
    record("the function returns nothing", entry.getLoc());

  SymbolTable symbols(entry->getParentOp());
  SetVector<func::FuncOp> functions;
  functions.insert(entry);
  for (size_t next = 0; next < functions.size(); ++next) {
    func::FuncOp function = functions[next];
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      // What a terminator passes on has been reported where it was made.
      if (!op->hasTrait<OpTrait::ReturnLike>())
        record(findProblem(op), op->getLoc());
      if (auto call = dyn_cast<func::CallOp>(op)) {
        auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
        functions.insert(callee);
        if (callee.isExternal())
          record(llvm::formatv("call of '@{0}', which has no body",
                               call.getCallee()),
                 call.getLoc());
      }
      return isKnown(op) ? WalkResult::advance() : WalkResult::skip();
    });
  }

  for (auto &[problem, locations] : problems) {
    InFlightDiagnostic error = emitError(locations.front(), problem.getValue());
    if (locations.size() > 1)
      error << " (" << locations.size() << " times)";
    for (Location other :
         ArrayRef(locations).drop_front().take_front(kMostNotes))
      error.attachNote(other) << "also here";
  }
  if (!problems.empty())
    return failure();
  return llvm::to_vector(functions);
}
