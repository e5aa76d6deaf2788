//===- Evaluator.cpp - Runs an imported function on the host --------------===//

#include "Evaluator.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidFlatOps.h"
#include "tile/Dialect/Mid/IR/MidLayerOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Fp8Products.h"
#include "tile/Dialect/Mid/Transforms/Recipes.h"
#include "tile/HostData/TensorOps.h"
#include "tile/Support/Parallel.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

using Floats = std::vector<float>;

#define TILE_EVALUATED_OPS                                                     \
  AddOp, AssertOp, CastOp, ConstantOp, ConvOp, GatherOp, GeluOp, GemmOp,       \
      LayerNormOp, MapOp, PoolOp, ReduceOp, RepeatOp, RmsNormOp,               \
      SoftmaxDivideOp, SoftmaxExpOp, StackOp, ViewOp, LoadOp, StoreOp,         \
      StoreAtOp, UpdateOp, CaseOp

HostTensor mid::describeValue(Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  return {*getScalarType(type.getElementType()), Shape(type.getShape())};
}

static HostTensor readAttribute(ElementsAttr value) {
  HostTensor tensor{*getScalarType(value.getElementType()),
                    Shape(value.getShapedType().getShape())};
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    tensor.bytes = resource.getRawHandle().getBlob()->getDataAs<uint8_t>();
    return tensor;
  }
  auto dense = cast<DenseElementsAttr>(value);
  if (tensor.type == ScalarType::I1)
    return HostTensor::own(tensor.type, tensor.shape,
                           std::vector<uint8_t>(dense.value_begin<bool>(),
                                                dense.value_end<bool>()));
  tensor.bytes = llvm::arrayRefFromStringRef(
      StringRef(dense.getRawData().data(), dense.getRawData().size()));
  return dense.isSplat() ? applyView({tensor.type, {1}, tensor.bytes},
                                     View(tensor.shape), tensor.type)
                         : tensor;
}

/// What mid.update gives.
static HostTensor update(const HostTensor &whole, const HostTensor &part,
                         const HostTensor &positions) {
  std::vector<uint8_t> bytes = whole.bytes.vec();
  int64_t count = part.shape[1], slots = whole.shape[1];
  int64_t rowBytes = whole.shape[2] * getByteSize(whole.type);
  for (int64_t row = 0; row < part.shape[0] * count; ++row)
    if (int64_t slot = positions.getInteger(row % positions.size());
        slot >= 0 && slot < slots)
      llvm::copy(part.bytes.slice(row * rowBytes, rowBytes),
                 &bytes[(row / count * slots + slot) * rowBytes]);
  return HostTensor::own(whole.type, whole.shape, std::move(bytes));
}

static HostTensor getMember(HostTensor sequence, int64_t number) {
  size_t bytes = sequence.bytes.size() / sequence.shape.front();
  sequence.shape.erase(sequence.shape.begin());
  sequence.bytes = sequence.bytes.slice(number * bytes, bytes);
  return sequence;
}

/// Adds `addend`, which is as long as `values` or is one of its rows.
static void addRepeated(Floats &values, const Floats &addend) {
  for (auto row = values.begin(); row != values.end(); row += addend.size())
    std::transform(addend.begin(), addend.end(), row, row, std::plus<>());
}

/// Visits the rows of a tensor's last dimension.
static void
forEachRow(Floats &values, Value tensor,
           llvm::function_ref<void(int64_t, MutableArrayRef<float>)> visit) {
  size_t width = describeValue(tensor).shape.back();
  for (size_t row = 0; row < values.size() / width; ++row)
    visit(row, MutableArrayRef(values).slice(row * width, width));
}

static void roundToFp8(Floats &values, int scale) {
  std::vector<uint8_t> codes(values.size());
  encodeFloats(ScalarType::F8, values, codes.data(), scale);
  decodeFloats(ScalarType::F8, codes.data(), values, scale);
}

namespace {

class Evaluator {
public:
  Evaluator(const ValueTensors &inputs,
            llvm::function_ref<void(Operation *, const Product &)> observe)
      : tensors(inputs), observe(observe) {}

  /// Runs a block, and returns the operands of its terminator.
  SmallVector<HostTensor> runBlock(Block &block) {
    for (Operation &op : block.without_terminator()) {
      TypeSwitch<Operation *>(&op).Case<TILE_EVALUATED_OPS>(
          [&](auto known) { run(known); });
      for (Value operand : op.getOperands())
        if (operand.hasOneUse() && operand.getParentBlock() == &block)
          tensors.erase(operand);
    }
    return getAll(block.back().getOperands());
  }

private:
  SmallVector<HostTensor> getAll(ValueRange values) const {
    SmallVector<HostTensor> all;
    for (Value value : values)
      all.push_back(tensors.at(value));
    return all;
  }

  void set(Value value, HostTensor tensor) {
    tensors[value] = std::move(tensor);
  }

  void setBytes(Value value, std::vector<uint8_t> bytes) {
    HostTensor form = describeValue(value);
    set(value, HostTensor::own(form.type, form.shape, std::move(bytes)));
  }

  static std::vector<uint8_t> allocate(Value value) {
    HostTensor form = describeValue(value);
    return std::vector<uint8_t>(form.size() * getByteSize(form.type));
  }

  Floats getFloats(Value value) const {
    const HostTensor &tensor = tensors.at(value);
    Floats values(tensor.size());
    decodeFloats(tensor.type, tensor.bytes.data(), values);
    return values;
  }

  void setFloats(Value value, const Floats &values) {
    std::vector<uint8_t> bytes = allocate(value);
    encodeFloats(describeValue(value).type, values, bytes.data());
    setBytes(value, std::move(bytes));
  }

  void run(ConstantOp op) {
    if (tensors.contains(op))
      return;
    set(op, readAttribute(*op.getValue()));
  }

  void run(StackOp op) {
    std::vector<uint8_t> bytes;
    for (const HostTensor &member : getAll(op.getMembers()))
      llvm::append_range(bytes, member.bytes);
    setBytes(op, std::move(bytes));
  }

  void run(ViewOp op) {
    const HostTensor &source = tensors.at(op.getSource());
    set(op, applyView(source, op.getViewAttr().getValue(), source.type));
  }

  void run(CastOp op) {
    const HostTensor &source = tensors.at(op.getSource());
    ScalarType type = describeValue(op).type;
    // The host saturates masks, and a kernel lets any other value overflow.
    if (llvm::errorToBool(checkNarrowing(source, type)))
      return setFloats(op, getFloats(op.getSource()));
    set(op, applyView(source, View(source.shape), type));
  }

  void run(GemmOp op) {
    Floats left = getFloats(op.getLhs()), right = getFloats(op.getRhs());
    // FP8 would see attention's weights undivided, with a largest of 1.
    Floats peaks;
    if (getSoftmaxDivision(op))
      forEachRow(left, op.getLhs(), [&](int64_t, MutableArrayRef<float> row) {
        // A guarded row may have no weight at all.
        float largest = *llvm::max_element(row);
        float peak = peaks.emplace_back(largest > 0 ? largest : 1);
        for (float &x : row)
          x /= peak;
      });
    if (std::optional<int> scale = op.getFp8Scale()) {
      roundToFp8(left, *scale);
      roundToFp8(right, *scale);
    }
    Floats result(op.getType().getNumElements());
    ArrayRef<int64_t> matrix = op.getType().getShape().take_back(2);
    int64_t rows = matrix[0], columns = matrix[1];
    int64_t inner = op.getLhs().getType().getShape().back();
    for (size_t batch = 0; batch < result.size() / (rows * columns); ++batch) {
      Product product{rows,
                      inner,
                      columns,
                      &left[batch * rows * inner],
                      &right[batch * inner * columns],
                      &result[batch * rows * columns]};
      product.multiply();
      if (observe)
        observe(op, product);
    }
    for (auto [row, peak] : llvm::enumerate(peaks))
      for (float &x : MutableArrayRef(result).slice(row * columns, columns))
        x *= peak;
    if (op.getBias())
      addRepeated(result, getFloats(op.getBias()));
    setFloats(op, result);
  }

  /// The elements of a view of `value`.
  Floats getFloats(Value value, const View &view) const {
    HostTensor viewed = applyView(tensors.at(value), view, ScalarType::F32);
    Floats values(viewed.size());
    decodeFloats(viewed.type, viewed.bytes.data(), values);
    return values;
  }

  void run(ConvOp op) {
    ArrayRef<int64_t> images = getShapeOf(op.getInput());
    ArrayRef<int64_t> weights = getShapeOf(op.getWeights());
    Window window = op.getWindow();
    int64_t groups = op.getGroups(), rows = op.getType().getDimSize(0);
    int64_t inner = getNumElements(weights.drop_back());
    int64_t columns = weights.back() / groups;
    Floats left = getFloats(
        op.getInput(),
        window.getPatches(images.front(), images.back())
            .reshape({rows * window.countTaps(), groups, weights.end()[-2]})
            .transpose({1, 0, 2}));
    Floats right = getFloats(
        op.getWeights(),
        View(weights).reshape({inner, groups, columns}).transpose({1, 0, 2}));
    if (std::optional<int> scale = op.getFp8Scale()) {
      roundToFp8(left, *scale);
      roundToFp8(right, *scale);
    }
    Floats result(op.getType().getNumElements()), sums(rows * columns);
    for (int64_t group = 0; group < groups; ++group) {
      Product product{rows,
                      inner,
                      columns,
                      &left[group * rows * inner],
                      &right[group * inner * columns],
                      sums.data()};
      product.multiply();
      if (observe)
        observe(op, product);
      for (int64_t row = 0; row < rows; ++row)
        std::copy_n(&sums[row * columns], columns,
                    &result[(row * groups + group) * columns]);
    }
    setFloats(op, result);
  }

  void run(PoolOp op) {
    Window window = op.getWindow();
    ArrayRef<int64_t> images = getShapeOf(op.getInput());
    int64_t channels = images.back(), taps = window.countTaps();
    Floats input = getFloats(op.getInput());
    Floats weights = op.getWeights() ? getFloats(op.getWeights())
                                     : Floats(taps * channels, 1);
    Floats result(op.getType().getNumElements(),
                  op.getMaximum() ? -INFINITY : 0);
    View patches = window.getPatches(images.front(), channels);
    parallelFor(0, result.size() / channels, [&](int64_t row) {
      float *totals = &result[row * channels];
      for (int64_t tap = 0; tap < taps; ++tap) {
        Line pixel{{row, tap * channels}, {0, 0}, 1};
        if (!patches.traceToSource(pixel))
          continue;
        const float *x = &input[linearize(pixel.start, images)];
        for (int64_t c = 0; c < channels; ++c)
          if (!op.getMaximum())
            totals[c] += x[c] * weights[tap * channels + c];
          else if (x[c] > totals[c] || std::isnan(x[c]))
            totals[c] = x[c];
      }
    });
    setFloats(op, result);
  }

  /// Samples serve only for their magnitudes.
  void run(AssertOp) {}

  void run(AddOp op) {
    Floats values = getFloats(op.getLhs()), addends = getFloats(op.getRhs());
    if (op.getHiding())
      for (auto [number, value] : llvm::enumerate(values))
        if (addends[number % addends.size()] <= -kLargestF16)
          value = 0;
    addRepeated(values, addends);
    setFloats(op, values);
  }

  void run(GeluOp op) {
    Floats values = getFloats(op.getInput());
    if (op.getBias())
      addRepeated(values, getFloats(op.getBias()));
    forEachChunk(values.size(), [&](int64_t begin, int64_t end) {
      for (float &x : MutableArrayRef(values).slice(begin, end - begin))
        x *= (1 + std::erf(x / std::numbers::sqrt2_v<float>)) / 2;
    });
    setFloats(op, values);
  }

  template <typename Op>
  Floats normalize(Op op, bool centres) {
    Floats values = getFloats(op.getInput()), scale = getFloats(op.getScale());
    float epsilon = op.getEpsilon().convertToFloat();
    forEachRow(values, op, [&](int64_t, MutableArrayRef<float> row) {
      float mean = centres ? llvm::sum_of(row) / row.size() : 0, squares = 0;
      for (float x : row)
        squares += (x - mean) * (x - mean);
      float deviation = std::sqrt(squares / row.size() + epsilon);
      for (auto [x, gain] : llvm::zip_equal(row, scale))
        x = (x - mean) / deviation * gain;
    });
    return values;
  }

  void run(LayerNormOp op) {
    Floats values = normalize(op, /*centres=*/true);
    addRepeated(values, getFloats(op.getShift()));
    setFloats(op, values);
  }

  void run(RmsNormOp op) { setFloats(op, normalize(op, /*centres=*/false)); }

  void run(SoftmaxExpOp op) {
    Floats values = getFloats(op.getInput()), statistics;
    float scale = op.getScale().convertToFloat();
    forEachRow(values, op.getInput(), [&](int64_t, MutableArrayRef<float> row) {
      float maximum = std::max(*llvm::max_element(row), -kLargestF16);
      for (float &x : row)
        x = std::exp(scale * (x - maximum));
      float sum = std::max(llvm::sum_of(row), op.getGuarded() ? 1.0F : 0.0F);
      statistics.insert(statistics.end(), {scale * maximum, sum});
    });
    setFloats(op.getValues(), values);
    setFloats(op.getStatistics(), statistics);
  }

  void run(SoftmaxDivideOp op) {
    Floats values = getFloats(op.getValues());
    Floats statistics = getFloats(op.getStatistics());
    forEachRow(values, op, [&](int64_t number, MutableArrayRef<float> row) {
      for (float &x : row)
        x /= statistics[2 * number + 1];
    });
    setFloats(op, values);
  }

  void runScalars(Operation *op) {
    Value result = op->getResult(0);
    set(result, runBody(getElementBody(op), getAll(op->getOperands()),
                        getShapeOf(result))
                    .tensor);
  }
  void run(MapOp op) { runScalars(op); }
  void run(ReduceOp op) { runScalars(op); }

  void run(GatherOp op) {
    set(op, gatherRows(tensors.at(op.getTable()), tensors.at(op.getIndices())));
  }

  /// Each sample starts from the initial state, or from zeros if that is
  /// elided.
  HostTensor &getState(StateAccess op) {
    ArrayAttr globals = op.getGlobals();
    auto name = cast<SymbolRefAttr>(globals[globals.size() > 1 ? trip : 0]);
    auto [entry, isNew] = state.try_emplace(name);
    if (!isNew)
      return entry->second;
    auto global = SymbolTable::lookupNearestSymbolFrom<GlobalOp>(op, name);
    RankedTensorType held = op.getHeldType();
    HostTensor initial = readAttribute(global.getValue().value_or(
        cast<ElementsAttr>(Builder(op).getZeroAttr(held))));
    return entry->second =
               applyView(initial, View(initial.shape).reshape(held.getShape()),
                         *getScalarType(held.getElementType()));
  }

  void run(LoadOp op) { set(op, getState(op)); }
  void run(StoreOp op) { getState(op) = tensors.at(op.getValue()); }
  void run(StoreAtOp op) {
    HostTensor &held = getState(op);
    held =
        update(held, tensors.at(op.getPart()), tensors.at(op.getPositions()));
  }
  void run(UpdateOp op) {
    set(op, update(tensors.at(op.getWhole()), tensors.at(op.getPart()),
                   tensors.at(op.getPositions())));
  }

  /// An entry point without inputs in this sample gives empty results.
  void run(CaseOp op) {
    SetVector<Value> read;
    getUsedValuesDefinedAbove(op.getRegion(), read);
    SmallVector<HostTensor> results(op.getNumResults(),
                                    HostTensor{ScalarType::I32, {0}});
    if (llvm::all_of(read,
                     [&](Value value) { return tensors.contains(value); }))
      results = runBlock(*op.getBody());
    for (auto [value, tensor] : llvm::zip_equal(op.getResults(), results))
      set(value, tensor);
  }

  void run(RepeatOp op) {
    SmallVector<HostTensor> carried = getAll(op.getCarried());
    SmallVector<HostTensor> sequences = getAll(op.getIterated());
    for (uint64_t iteration = 0; iteration < op.getCount(); ++iteration) {
      if (op.getConditional() && carried.front().bytes.front() == 0)
        break;
      for (auto [value, tensor] : llvm::zip(op.getCarriedArguments(), carried))
        set(value, tensor);
      for (auto [value, all] : llvm::zip(op.getMemberArguments(), sequences))
        set(value, getMember(all, iteration));
      llvm::SaveAndRestore scope(trip, iteration);
      carried = runBlock(*op.getBody());
      for (auto [number, tensor] :
           llvm::enumerate(llvm::drop_begin(carried, op.getCarried().size())))
        set(getCollectedResults(op, number)[iteration], tensor);
      carried.truncate(op.getCarried().size());
    }
    for (auto [value, tensor] : llvm::zip(op.getResults(), carried))
      set(value, tensor);
  }

  ValueTensors tensors;
  DenseMap<Attribute, HostTensor> state;
  /// Of the innermost repeat.
  uint64_t trip = 0;
  llvm::function_ref<void(Operation *, const Product &)> observe;
};

} // namespace

SmallVector<HostTensor>
mid::evaluate(func::FuncOp function, const ValueTensors &inputs,
              llvm::function_ref<void(Operation *, const Product &)> observe) {
  return Evaluator(inputs, observe).runBlock(function.front());
}

LogicalResult mid::verifyEvaluable(func::FuncOp function) {
  auto isPlain = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() && !tensor.getEncoding() &&
           getScalarType(tensor.getElementType());
  };
  if (!function.getBody().hasOneBlock() ||
      !llvm::all_of(function.getArgumentTypes(), isPlain))
    return function.emitOpError("is not an imported function");
  WalkResult walk =
      function.front().walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (!op->hasTrait<OpTrait::IsTerminator>() &&
            !(isa<TILE_EVALUATED_OPS>(op) &&
              llvm::all_of(op->getResultTypes(), isPlain))) {
          op->emitOpError(
              "cannot be calibrated: it is not a mid op from before "
              "planning");
          return WalkResult::interrupt();
        }
        return isa<MapOp, ReduceOp>(op) ? WalkResult::skip()
                                        : WalkResult::advance();
      });
  return failure(walk.wasInterrupted());
}
