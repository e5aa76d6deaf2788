//===- Windows.cpp - Convolutions and poolings ----------------------------===//
//
// Their indexing maps say plainly what the flat form would only imply, so they
// are converted before it. Named ops and generic ones are read alike.
//
//===----------------------------------------------------------------------===//

#include "Import.h"
#include "WindowLoops.h"

#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Target/Layout/Limits.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using importer::WindowLoops;
using mid::FlatBuilder;
using mid::getShapeOf;

//===----------------------------------------------------------------------===//
// Bodies
//===----------------------------------------------------------------------===//

static Value skipWidening(Value value) {
  auto widening = value.getDefiningOp<arith::ExtFOp>();
  return widening ? widening.getIn() : value;
}

/// The input whose element `value` is, perhaps widened.
static OpOperand *findInput(linalg::LinalgOp op, Value value) {
  auto element = dyn_cast<BlockArgument>(skipWidening(value));
  if (!element || element.getOwner() != op.getBlock())
    return nullptr;
  OpOperand *operand = op.getMatchingOpOperand(element);
  return op.isDpsInput(operand) ? operand : nullptr;
}

/// What the body of `op` joins to its result by `Op`, if it does no more.
template <typename Op>
static Value findTerm(linalg::LinalgOp op) {
  auto step = op.getBlock()->back().getOperand(0).getDefiningOp<Op>();
  Value total = op.getRegionOutputArgs().front();
  if (!step || !llvm::is_contained(step->getOperands(), total))
    return nullptr;
  return step->getOperand(step->getOperand(0) == total);
}

//===----------------------------------------------------------------------===//
// Padding
//===----------------------------------------------------------------------===//

/// The number that a scalar is, or that fills a tensor.
static std::optional<double> getFill(Value value) {
  if (auto fill = value.getDefiningOp<linalg::FillOp>())
    value = fill.value();
  APFloat number(0.0);
  if (!matchPattern(value, m_ConstantFloat(&number)))
    return std::nullopt;
  return FloatAttr::getValueAsDouble(number);
}

namespace {
/// A tensor, as it lies in a larger one that is otherwise all one number.
struct Inset {
  Value source;
  double fill;
  Index offsets, steps;

  static std::optional<Inset> match(Value whole);
};

/// An image without the padding that the model gave it.
struct Image {
  /// [batch, spatial..., channels]
  Value value;
  Window window;
  /// Along each axis, how far apart the model spread its pixels.
  Index spacings;
};
} // namespace

std::optional<Inset> Inset::match(Value whole) {
  if (auto pad = whole.getDefiningOp<tensor::PadOp>()) {
    Value number = pad.getConstantPaddingValue();
    if (!number || !getFill(number) || !pad.getLow().empty())
      return std::nullopt;
    return Inset{pad.getSource(), *getFill(number), Index(pad.getStaticLow()),
                 Index(pad.getStaticLow().size(), 1)};
  }
  auto insertion = whole.getDefiningOp<tensor::InsertSliceOp>();
  if (!insertion || insertion->getNumOperands() != 2 ||
      !getFill(insertion.getDest()) ||
      getShapeOf(insertion.getSource()) != insertion.getStaticSizes())
    return std::nullopt;
  return Inset{insertion.getSource(), *getFill(insertion.getDest()),
               Index(insertion.getStaticOffsets()),
               Index(insertion.getStaticStrides())};
}

/// Takes off `operand` whatever padding `isHarmless`.
static Image
getImage(FlatBuilder flat, const WindowLoops &loops, Value operand,
         llvm::function_ref<bool(double fill, const Image &)> isHarmless) {
  Shape shape(getShapeOf(operand));
  Image image{operand, loops.window, Index(loops.axes.size(), 1)};
  // A frontend may split the channels into groups after it has padded them.
  auto dims = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  if (auto expansion = operand.getDefiningOp<tensor::ExpandShapeOp>()) {
    operand = expansion.getSrc();
    for (auto [dim, parts] :
         llvm::enumerate(expansion.getReassociationIndices()))
      for (int64_t part : parts)
        dims[part] = dim;
  }
  while (std::optional<Inset> inset = Inset::match(operand)) {
    Image bare = image;
    Shape bareShape = shape, rest(getShapeOf(operand));
    bool isPlain = true;
    for (auto [axis, own, spacing] :
         llvm::zip(loops.axes, bare.window.axes, bare.spacings)) {
      int64_t dim = dims[axis.dim];
      isPlain &= rest[dim] == own.inputs && inset->steps[dim] > 0 &&
                 inset->offsets[dim] >= 0;
      own.padding += std::exchange(inset->offsets[dim], 0) * spacing;
      rest[dim] = own.inputs = bareShape[axis.dim] =
          getShapeOf(inset->source)[dim];
      spacing *= own.inputs > 1 ? inset->steps[dim] : 1;
    }
    // Padding that is negative at one end shifts a dimension of the same size.
    isPlain &= llvm::all_of(inset->offsets, std::logical_not());
    if (!isPlain || ArrayRef(rest) != getShapeOf(inset->source) ||
        !isValidShape(rest) || !isHarmless(inset->fill, bare))
      break;
    image = bare;
    image.value = operand = inset->source;
    shape = bareShape;
  }
  image.value =
      flat.view(flat.reshape(image.value, shape), loops.getImages(shape));
  return image;
}

static bool isSpread(const Image &image) {
  return getNumElements(image.spacings) > 1;
}

//===----------------------------------------------------------------------===//
// Transposed convolutions
//===----------------------------------------------------------------------===//

namespace {
/// A convolution of pixels that are spread u apart gives each of u *phases* of
/// its outputs from taps of its own. So it is one of the pixels as they are,
/// with u times the columns.
class PhaseWriter {
public:
  PhaseWriter(FlatBuilder flat, const Image &image, Value weights, Type sumType)
      : flat(flat), image(image), weights(weights), sumType(sumType),
        axes(image.window.axes), batch(getShapeOf(image.value).front()),
        groups(getShapeOf(image.value).back() / getShapeOf(weights).end()[-2]),
        columns(getShapeOf(weights).back() / groups) {}

  /// [batch, outputs..., groups * columns]
  Value write();

private:
  /// Phases [first, end) along one axis, which have equally many taps.
  struct Phases {
    int64_t first, end, taps;
  };

  /// These give [batch, cells..., groups, phases..., columns].
  Value writeAll(SmallVector<Phases, 3> chosen);
  Value writeAlike(ArrayRef<Phases> phases);

  /// Outputs are counted from the first whose last tap is the first pixel. Each
  /// *cell* has one of every phase.
  int64_t getFirstOutput(size_t axis) const {
    return axes[axis].taps - 1 - axes[axis].padding;
  }
  int64_t getCell(size_t axis, int64_t output) const {
    return llvm::divideFloorSigned(getFirstOutput(axis) + output,
                                   image.spacings[axis]);
  }

  FlatBuilder flat;
  const Image &image;
  Value weights;
  Type sumType;
  ArrayRef<WindowAxis> axes;
  int64_t batch, groups, columns;
};
} // namespace

Value PhaseWriter::writeAlike(ArrayRef<Phases> phases) {
  size_t rank = axes.size();
  Window window;
  Shape counts;
  SmallVector<SparseIndex> reads;
  for (auto [number, axis, spacing, own] :
       llvm::enumerate(axes, image.spacings, phases)) {
    int64_t first = getCell(number, 0);
    window.axes.push_back(
        {.inputs = axis.inputs,
         .outputs = getCell(number, axis.outputs - 1) - first + 1,
         .taps = own.taps,
         .padding = own.taps - 1 - first});
    counts.push_back(own.end - own.first);
    reads.push_back({axis.taps - 1 - own.first - spacing * (own.taps - 1),
                     {{number, spacing}, {rank + 2 + number, -1}}});
  }
  Shape shape = window.getImages(&WindowAxis::outputs, batch, groups);
  shape.append(counts);
  shape.push_back(columns);
  if (window.countTaps() == 0)
    return flat.splat(flat.builder.getZeroAttr(sumType), shape);

  Shape split = window.get(&WindowAxis::taps);
  split.push_back(getShapeOf(weights)[rank]);
  Shape joined = split;
  joined.push_back(groups * getNumElements(counts) * columns);
  llvm::append_range(split, ArrayRef(shape).drop_front(rank + 1));
  reads.push_back({0, {{rank, 1}}});
  reads.push_back({0, {{rank + 1, columns}, {split.size() - 1, 1}}});
  Value taps = flat.view(
      weights,
      View(getShapeOf(weights)).append(makeStep(split, reads)).reshape(joined));
  return flat.reshape(mid::ConvOp::create(flat.builder, flat.location, sumType,
                                          image.value, taps, window),
                      shape);
}

Value PhaseWriter::writeAll(SmallVector<Phases, 3> chosen) {
  size_t axis = chosen.size();
  if (axis == axes.size())
    return writeAlike(chosen);
  int64_t spacing = image.spacings[axis];
  auto [fewer, longer] = std::div(axes[axis].taps, spacing);
  SmallVector<Value, 2> parts;
  for (Phases phases :
       {Phases{0, longer, fewer + 1}, {longer, spacing, fewer}}) {
    chosen.resize(axis);
    chosen.push_back(phases);
    if (phases.first < phases.end)
      parts.push_back(writeAll(chosen));
  }
  return flat.builder.createOrFold<tensor::ConcatOp>(
      flat.location, axes.size() + 2 + axis, parts);
}

Value PhaseWriter::write() {
  Value phases = writeAll({});
  Index order = {0}, offsets = {0};
  Shape whole = {batch};
  for (auto [number, spacing] : llvm::enumerate(image.spacings)) {
    order.append({int64_t(number + 1), int64_t(axes.size() + 2 + number)});
    whole.push_back(getShapeOf(phases)[number + 1] * spacing);
    offsets.push_back(llvm::mod(getFirstOutput(number), spacing));
  }
  order.append({int64_t(axes.size() + 1), int64_t(2 * axes.size() + 2)});
  whole.push_back(groups * columns);
  offsets.push_back(0);
  return flat.view(
      phases, View(getShapeOf(phases))
                  .transpose(order)
                  .reshape(whole)
                  .slice(offsets, image.window.getImages(&WindowAxis::outputs,
                                                         batch, whole.back())));
}

//===----------------------------------------------------------------------===//
// Conversion
//===----------------------------------------------------------------------===//

/// Replaces the op of `loops` by `totals`, joined by `Op` to where they start.
template <typename Op>
static void replace(RewriterBase &rewriter, const WindowLoops &loops,
                    Value totals) {
  linalg::LinalgOp op = loops.op;
  FlatBuilder flat(rewriter, op.getLoc());
  Value start = op.getDpsInits().front();
  Value result = flat.view(totals, loops.getResult(getShapeOf(totals)));
  if (getFill(start) != (std::is_same_v<Op, arith::AddFOp> ? 0 : -INFINITY)) {
    Type type = mid::getWiderType(getElementTypeOrSelf(result),
                                  getElementTypeOrSelf(start));
    Value lhs = flat.convert(result, type), rhs = flat.convert(start, type);
    result = Op::create(rewriter, op.getLoc(), lhs, rhs);
  }
  result = flat.convert(result, getElementTypeOrSelf(start));
  // The model did not ask for this rounding, so later passes may put it off.
  if (auto rounding = result.getDefiningOp<arith::TruncFOp>())
    rounding.setFastmath(arith::FastMathFlags::contract);
  rewriter.replaceOp(op, result);
}

static bool convertConvolution(RewriterBase &rewriter, linalg::LinalgOp op) {
  Value term = findTerm<arith::AddFOp>(op);
  auto product =
      term ? skipWidening(term).getDefiningOp<arith::MulFOp>() : nullptr;
  if (!product)
    return false;
  OpOperand *image = findInput(op, product.getLhs());
  OpOperand *weights = findInput(op, product.getRhs());
  if (!image || !weights || image == weights)
    return false;
  if (op.getMatchingIndexingMap(image).isProjectedPermutation())
    std::swap(image, weights);
  std::optional<WindowLoops> loops = WindowLoops::match(op, *image, weights);
  if (!loops)
    return false;

  FlatBuilder flat(rewriter, op.getLoc());
  Image bare =
      getImage(flat, *loops, image->get(), [](double fill, const Image &bare) {
        return fill == 0 &&
               (!isSpread(bare) ||
                llvm::all_of(bare.window.axes, [](const WindowAxis &axis) {
                  return axis.stride == 1 && axis.dilation == 1;
                }));
      });
  Type factor = mid::getWiderType(getElementTypeOrSelf(image->get()),
                                  getElementTypeOrSelf(weights->get()));
  Type sum = getElementTypeOrSelf(op->getResult(0));
  if (sum != factor && !sum.isF32())
    factor = sum = rewriter.getF32Type();
  bare.value = flat.convert(bare.value, factor);
  Value taps = flat.convert(
      flat.view(weights->get(), loops->getWeights(*weights)), factor);
  replace<arith::AddFOp>(
      rewriter, *loops,
      isSpread(bare) ? PhaseWriter(flat, bare, taps, sum).write()
                     : mid::ConvOp::create(rewriter, op.getLoc(), sum,
                                           bare.value, taps, bare.window));
  return true;
}

/// Pools along one axis at a time, where that is less work or spreads it
/// better.
static Value createPools(FlatBuilder flat, const Image &image, bool isMaximum) {
  constexpr int64_t kMostOverlapping = 16, kMostApart = 64;
  const Window &whole = image.window;
  Type type =
      isMaximum ? getElementTypeOrSelf(image.value) : flat.builder.getF32Type();
  auto pool = [&](Value input, const Window &window) -> Value {
    return mid::PoolOp::create(flat.builder, flat.location, type, input,
                               /*weights=*/nullptr, window, isMaximum);
  };
  bool overlaps = llvm::any_of(whole.axes, std::mem_fn(&WindowAxis::overlaps));
  if (whole.countTaps() <= (overlaps ? kMostOverlapping : kMostApart))
    return pool(image.value, whole);
  Value pooled = image.value;
  for (auto [number, axis] : llvm::enumerate(whole.axes)) {
    Window window;
    for (int64_t extent : getShapeOf(pooled).drop_front().drop_back())
      window.axes.push_back({extent, extent, 1});
    window.axes[number] = axis;
    pooled = pool(pooled, window);
  }
  return pooled;
}

/// Whether `value` is an argument, perhaps padded or given more dimensions.
static bool isArgument(Value value) {
  if (auto expansion = value.getDefiningOp<tensor::ExpandShapeOp>())
    return isArgument(expansion.getSrc());
  std::optional<Inset> inset = Inset::match(value);
  return inset ? isArgument(inset->source) : isa<BlockArgument>(value);
}

/// Without `mayTranspose`, the channels must come last already, or the host
/// must be able to put them there.
static void convertPooling(RewriterBase &rewriter, linalg::LinalgOp op,
                           bool mayTranspose) {
  Value highest = findTerm<arith::MaximumFOp>(op);
  Value term = highest ? highest : findTerm<arith::AddFOp>(op);
  OpOperand *image = term ? findInput(op, term) : nullptr;
  std::optional<WindowLoops> loops =
      image ? WindowLoops::match(op, *image, /*weights=*/nullptr)
            : std::nullopt;
  // Vectors run along the channels.
  constexpr int64_t kFewestChannels = 2;
  if (!loops || loops->count(loops->groups) < kFewestChannels ||
      (!mayTranspose && !isArgument(image->get()) &&
       loops->imageDims[loops->groups.back()] < loops->axes.back().dim))
    return;

  FlatBuilder flat(rewriter, op.getLoc());
  double start = getFill(op.getDpsInits().front()).value_or(-INFINITY);
  Image bare =
      getImage(flat, *loops, image->get(), [&](double fill, const Image &bare) {
        return !isSpread(bare) &&
               (highest ? fill <= start &&
                              llvm::all_of(
                                  bare.window.axes,
                                  std::mem_fn(&WindowAxis::alwaysMeetsInput))
                        : fill == 0);
      });
  Value pooled = createPools(flat, bare, highest != nullptr);
  highest ? replace<arith::MaximumFOp>(rewriter, *loops, pooled)
          : replace<arith::AddFOp>(rewriter, *loops, pooled);
}

/// Whether `op` is a reduction of floats that the card can take as F16 or F32.
static bool isFloatReduction(linalg::LinalgOp op) {
  auto isSuitable = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() &&
           isValidShape(tensor.getShape()) &&
           llvm::isInt<31>(tensor.getNumElements()) &&
           isa<Float16Type, BFloat16Type, Float32Type>(tensor.getElementType());
  };
  return op->getNumResults() == 1 && op.getNumReductionLoops() > 0 &&
         llvm::all_of(op->getOperandTypes(), isSuitable) &&
         isMemoryEffectFree(op) &&
         llvm::all_of(op.getBlock()->without_terminator(), [](Operation &step) {
           return !step.getResults().empty() &&
                  !getElementTypeOrSelf(step.getResult(0)).isF64();
         });
}

void importer::convertWindows(func::FuncOp entry) {
  IRRewriter rewriter(entry.getContext());
  SmallVector<linalg::LinalgOp> others;
  bool hasConvolution = false;
  entry.walk([&](linalg::LinalgOp op) {
    rewriter.setInsertionPoint(op);
    if (!isFloatReduction(op))
      return;
    if (convertConvolution(rewriter, op))
      hasConvolution = true;
    else
      others.push_back(op);
  });
  for (linalg::LinalgOp op : others) {
    rewriter.setInsertionPoint(op);
    convertPooling(rewriter, op, /*mayTranspose=*/hasConvolution);
  }
}
