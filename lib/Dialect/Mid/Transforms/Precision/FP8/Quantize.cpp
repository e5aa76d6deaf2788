//===- Quantize.cpp - Marks the GEMMs that may run in FP8 -----------------===//

#include "tile/Dialect/Mid/Transforms/Calibration.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Fp8Products.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/IR/BuiltinOps.h"

#include <cmath>

namespace tile::mid {
#define GEN_PASS_DEF_QUANTIZEPASS
#include "tile/Dialect/Mid/Transforms/Calibration.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile::mid;

constexpr int kScaleBits = 5;

static constexpr StringLiteral kScaleName = "fp8_scale";

std::vector<ProductOp> ProductOp::findAll(Operation *root) {
  std::vector<ProductOp> products;
  root->walk([&](Operation *op) {
    if (isa<GemmOp, ConvOp>(op))
      products.emplace_back(op);
  });
  return products;
}

RankedTensorType ProductOp::getType() {
  return cast<RankedTensorType>((*this)->getResult(0).getType());
}

int64_t ProductOp::countTerms() {
  ArrayRef<int64_t> rhs = getShapeOf((*this)->getOperand(1)).drop_back();
  return isa<GemmOp>(getOperation()) ? rhs.back() : tile::getNumElements(rhs);
}

std::optional<int> ProductOp::getFp8Scale() {
  auto scale = (*this)->getAttrOfType<IntegerAttr>(kScaleName);
  return scale ? std::optional(scale.getSInt()) : std::nullopt;
}

void ProductOp::setFp8Scale(std::optional<int> scale) {
  if (scale)
    (*this)->setAttr(kScaleName,
                     Builder(getContext()).getSI32IntegerAttr(*scale));
  else
    (*this)->removeAttr(kScaleName);
}

/// What the host supplies for the weights of `product`, if it has any.
static Value findWeights(ProductOp product) {
  for (Value factor : llvm::reverse(product->getOperands().take_front(2)))
    if (isUploadedOnce(factor)) {
      Value sequence = getSequence(getRoot(factor));
      return getRoot(sequence ? sequence : factor);
    }
  return nullptr;
}

std::vector<std::vector<ProductOp>> tile::mid::groupByWeights(Operation *root) {
  std::vector<std::vector<ProductOp>> groups;
  DenseMap<Value, SmallVector<size_t, 1>> readers;
  for (ProductOp product : ProductOp::findAll(root)) {
    Value weights = product->getParentOfType<CaseOp>() && suitsFp8(product)
                        ? findWeights(product)
                        : nullptr;
    // An entry point may read several parts of one tensor, in the same order.
    auto *group = llvm::find_if(readers[weights], [&](size_t number) {
      return getCallBody(groups[number].back()) != getCallBody(product);
    });
    if (group != readers[weights].end()) {
      groups[*group].push_back(product);
      continue;
    }
    if (weights)
      readers[weights].push_back(groups.size());
    groups.push_back({product});
  }
  return groups;
}

bool tile::mid::suitsFp8(ProductOp product) {
  if (!product.getType().getElementType().isF16())
    return false;
  if (isUploadedOnce(product->getOperand(0)) ||
      isUploadedOnce(product->getOperand(1)))
    return true;
  auto gemm = dyn_cast<GemmOp>(*product);
  int64_t rows = product.getType().getShape().drop_back().back();
  return gemm && rows > 1 && getSoftmaxDivision(gemm);
}

SoftmaxDivideOp tile::mid::getSoftmaxDivision(GemmOp gemm) {
  if (gemm.getBias())
    return nullptr;
  Value weights = gemm.getLhs();
  ArrayRef<int64_t> shape = gemm.getLhs().getType().getShape();
  if (auto view = weights.getDefiningOp<ViewOp>()) {
    ArrayRef<int64_t> source = view.getSource().getType().getShape();
    if (view.getSource().getType().getNumElements() ==
            view.getType().getNumElements() &&
        source.take_back() == shape.take_back() &&
        view.getView().getValue() == tile::View(source).reshape(shape))
      weights = view.getSource();
  }
  auto division = weights.getDefiningOp<SoftmaxDivideOp>();
  return division && division.getValues().getDefiningOp<SoftmaxExpOp>()
             ? division
             : nullptr;
}

int tile::mid::getLargestFp8Scale(ProductOp product) {
  auto gemm = dyn_cast<GemmOp>(*product);
  if (!gemm || !getSoftmaxDivision(gemm))
    return llvm::maxIntN(kScaleBits);
  // The running sum is rounded after every 32 keys, perhaps always upwards.
  double keys = gemm.getLhs().getType().getShape().back();
  double largest =
      keys * tile::kLargestF8 * std::pow(1 + 0x1p-11, keys / 32 + 1);
  return std::ilogb(tile::kLargestF16 / largest);
}

void tile::mid::divideAfterFp8Products(Operation *root) {
  SmallVector<GemmOp> gemms;
  root->walk([&](GemmOp gemm) {
    if (gemm.getFp8Scale() && getSoftmaxDivision(gemm) &&
        *gemm.getFp8Scale() <= getLargestFp8Scale(ProductOp(gemm)))
      gemms.push_back(gemm);
  });
  for (GemmOp gemm : gemms) {
    SoftmaxDivideOp division = getSoftmaxDivision(gemm);
    ImplicitLocOpBuilder builder(gemm.getLoc(), gemm);
    auto regroupRows = [&](TypedValue<RankedTensorType> rows) {
      tile::Shape shape(gemm.getType().getShape());
      shape.back() = rows.getType().getShape().back();
      return builder.createOrFold<ViewOp>(
          rows, tile::View(rows.getType().getShape()).reshape(shape));
    };
    Operation *weights = gemm.getLhs().getDefiningOp();
    gemm.getLhsMutable().assign(regroupRows(division.getValues()));
    builder.setInsertionPointAfter(gemm);
    Value quotient = SoftmaxDivideOp::create(
        builder, gemm.getType(), gemm, regroupRows(division.getStatistics()));
    gemm.getResult().replaceAllUsesExcept(quotient, quotient.getDefiningOp());
    if (weights != division && weights->use_empty())
      weights->erase();
    if (division->use_empty())
      division.erase();
  }
}

static FailureOr<int> parseScale(StringRef text, Location location) {
  int exponent = 0;
  if (text.trim().getAsInteger(10, exponent) ||
      !llvm::isInt<kScaleBits>(exponent))
    return emitError(location)
           << "an FP8 scale is an exponent from -16 to 15, not '" << text
           << "'";
  return exponent;
}

namespace {
/// What FP8 would halve in a GEMM, over all its executions.
struct Savings {
  double products = 0, weights = 0;

  void add(ProductOp gemm) {
    double executions = 1;
    for (auto repeat = gemm->getParentOfType<RepeatOp>(); repeat;
         repeat = repeat->getParentOfType<RepeatOp>())
      executions *= repeat.getConditional() ? 1 : repeat.getCount();
    products +=
        executions * gemm.getType().getNumElements() * gemm.countTerms();
    for (Value operand : gemm->getOperands())
      if (isUploadedOnce(operand))
        weights +=
            executions * cast<ShapedType>(operand.getType()).getNumElements();
  }
};
} // namespace

/// Every GEMM in FP8 adds about the same error, whatever it saves. So this
/// drops the smallest, while together they are a negligible part of all.
static void dropNegligible(SmallVector<ProductOp> &gemms) {
  constexpr double kShareOfProducts = 0.0025, kShareOfWeights = 0.04;
  auto getProducts = [](ProductOp gemm) {
    Savings own;
    own.add(gemm);
    return own.products;
  };
  llvm::stable_sort(gemms, [&](ProductOp first, ProductOp second) {
    return getProducts(first) > getProducts(second);
  });
  Savings all, dropped;
  for (ProductOp gemm : gemms)
    all.add(gemm);
  for (; !gemms.empty(); gemms.pop_back()) {
    dropped.add(gemms.back());
    if (dropped.products > kShareOfProducts * all.products ||
        dropped.weights > kShareOfWeights * all.weights)
      return;
  }
}

static LogicalResult applyScale(ModuleOp module, StringRef text) {
  FailureOr<int> exponent = parseScale(text, module.getLoc());
  if (failed(exponent))
    return failure();
  SmallVector<ProductOp> gemms;
  for (ProductOp gemm : ProductOp::findAll(module))
    if (suitsFp8(gemm) && *exponent <= getLargestFp8Scale(gemm))
      gemms.push_back(gemm);
  dropNegligible(gemms);
  for (ProductOp gemm : gemms)
    gemm.setFp8Scale(exponent);
  for (std::vector<ProductOp> &group : groupByWeights(module))
    if (llvm::any_of(group, [](ProductOp gemm) {
          return gemm.getFp8Scale().has_value();
        }))
      for (ProductOp gemm : group)
        gemm.setFp8Scale(exponent);
  return success();
}

static LogicalResult applyScales(ModuleOp module, ArrayRef<std::string> texts) {
  std::vector<ProductOp> gemms = ProductOp::findAll(module);
  if (gemms.size() != texts.size())
    return emitError(module.getLoc())
           << "expected " << gemms.size()
           << " scales, one for each GEMM, but got " << texts.size();
  for (auto [gemm, text] : llvm::zip_equal(gemms, texts)) {
    if (text == "f16") {
      gemm.setFp8Scale(std::nullopt);
      continue;
    }
    FailureOr<int> exponent = parseScale(text, gemm.getLoc());
    if (failed(exponent))
      return failure();
    if (!gemm.getType().getElementType().isF16())
      return emitError(gemm.getLoc(), "only an F16 GEMM can run in FP8");
    gemm.setFp8Scale(exponent);
  }
  return success();
}

namespace {
struct Quantize : tile::mid::impl::QuantizePassBase<Quantize> {
  using Base::Base;

  void runOnOperation() override {
    keepOnlyEntry(getOperation());
    ModuleOp module = getOperation();
    if (!scale.empty() && !scales.empty()) {
      emitError(module.getLoc(), "give one scale or a list of them, not both");
      return signalPassFailure();
    }
    if (failed(scale.empty() ? applyScales(module, scales)
                             : applyScale(module, scale)))
      return signalPassFailure();
    divideAfterFp8Products(module);
  }
};
} // namespace
