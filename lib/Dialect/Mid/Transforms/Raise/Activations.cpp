//===- Activations.cpp - Knows an activation by its values ----------------===//

#include "Patterns.h"

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/ScopedPrinter.h"

#include <cmath>
#include <map>
#include <set>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
/// An F16 function of one variable that is zero far below zero. It is known by
/// its values, so no spelling of it needs a pattern.
struct Activation {
  /// The op that computes it from one operand.
  StringLiteral opName;
  float (*function)(float);
  /// How far a model's value at x may lie from `function`'s, in units of
  /// min(|x|, 1).
  float tolerance;
};
} // namespace

static float gelu(float x) {
  return x / 2 * (1 + std::tanh(0.797884583F * (x + 0.044715F * x * x * x)));
}

static constexpr Activation kActivations[] = {
    // Admits both the erf form and constants rounded to 16 bits. The kernel's
    // own error is three times as large.
    {GeluOp::getOperationName(), gelu, 7e-4F},
};

/// The longest spelling that is tried, in ops.
constexpr size_t kLongestSpelling = 160;
/// How many of the values that a result is a function of are tried as its
/// input.
constexpr int kMostInputs = 4;
/// The relative error of a few steps in F32.
constexpr float kRoundingError = 1e-6F;
/// A function that comes this close at a few points is worth a remark.
constexpr float kResemblance = 0.025F;

//===----------------------------------------------------------------------===//
// Comparing functions
//===----------------------------------------------------------------------===//

namespace {
/// The F32 code that computes some ops, last first, from one input.
class Function {
public:
  explicit Function(ArrayRef<Operation *> ops);
  std::vector<float> operator()(ArrayRef<float> inputs);

private:
  Block body;
  Value result;
};

/// The activation that a function resembles, if any.
struct Verdict {
  const Activation *activation = nullptr;
  /// An input at which the two differ after all.
  std::optional<float> difference;
};
} // namespace

Function::Function(ArrayRef<Operation *> ops) {
  Location location = ops.front()->getLoc();
  OpBuilder builder(location.getContext());
  builder.setInsertionPointToEnd(&body);
  Value input = body.addArgument(builder.getF32Type(), location);
  DenseMap<Value, Value> scalars;
  auto lookUp = [&](const Elements &operand) -> Value {
    TypedAttr number = operand.getNumber();
    if (!number)
      return scalars.lookup_or(operand.getRoot(), input);
    if (isa<FloatAttr>(number))
      number = builder.getF32FloatAttr(*operand.getReal());
    return arith::ConstantOp::create(builder, location, number);
  };
  for (Operation *op : llvm::reverse(ops)) {
    SmallVector<Value> operands =
        llvm::map_to_vector(op->getOperands(), lookUp);
    Type type = getElementTypeOrSelf(op->getResult(0));
    if (type.isFloat())
      type = builder.getF32Type();
    result = isa<arith::TruncFOp>(op)
                 ? operands[0]
                 : clone(builder, op, type, operands)->getResult(0);
    scalars[op->getResult(0)] = result;
  }
}

std::vector<float> Function::operator()(ArrayRef<float> inputs) {
  ScalarEvaluator lanes(body);
  std::vector<float> outputs;
  while (!inputs.empty()) {
    ArrayRef<float> some = inputs.take_front(Lanes::kCount);
    llvm::copy(some, lanes[body.getArgument(0)].floats);
    lanes.run(some.size());
    llvm::append_range(outputs, ArrayRef(lanes[result].floats, some.size()));
    inputs = inputs.drop_front(some.size());
  }
  return outputs;
}

/// The first of `inputs` at which the two are further apart than `tolerance`.
static std::optional<float> findDifference(const Activation &activation,
                                           Function &function, float tolerance,
                                           ArrayRef<float> inputs) {
  for (auto [x, y] : llvm::zip_equal(inputs, function(inputs))) {
    float expected = activation.function(x);
    float slack = tolerance * std::min(std::abs(x), 1.0F) +
                  kRoundingError * std::max(std::abs(x), std::abs(expected));
    // The kernel would drop a guard against NaN or an infinity.
    bool agrees =
        std::isfinite(x) ? std::abs(y - expected) <= slack : !std::isfinite(y);
    if (!agrees)
      return x;
  }
  return std::nullopt;
}

static std::vector<float> getAllHalves() {
  constexpr uint16_t kInfinityBits = 0x7C00, kSignBit = 0x8000;
  std::vector<uint16_t> halves;
  for (uint16_t bits = 0; bits <= kInfinityBits; ++bits)
    halves.insert(halves.end(), {bits, uint16_t(bits | kSignBit)});
  std::vector<float> values(halves.size());
  decodeFloats(ScalarType::F16, reinterpret_cast<uint8_t *>(halves.data()),
               values);
  values.push_back(NAN);
  return values;
}

/// Tries every input that the kernel can be given, so a function that differs
/// anywhere, such as a clipped GELU, is never taken for the activation.
static Verdict judge(ArrayRef<Operation *> ops) {
  Function function(ops);
  for (const Activation &activation : kActivations)
    if (!findDifference(activation, function, kResemblance, {-2, -0.5, 1}))
      return {&activation,
              findDifference(activation, function, activation.tolerance,
                             getAllHalves())};
  return {};
}

/// Names, attributes, types, numbers and the places of operands. They are the
/// same for equal functions, whatever their input.
using Spelling = std::vector<uintptr_t>;

static Spelling spell(ArrayRef<Operation *> ops) {
  Spelling spelling;
  auto add = [&](auto uniqued) {
    spelling.push_back(
        reinterpret_cast<uintptr_t>(uniqued.getAsOpaquePointer()));
  };
  for (Operation *op : ops) {
    add(op->getName());
    add(op->getPropertiesAsAttribute());
    add(getElementTypeOrSelf(op->getResult(0)));
    for (Elements operand : op->getOperands()) {
      add(operand.getNumber());
      spelling.push_back(llvm::find(ops, operand.getRoot().getDefiningOp()) -
                         ops.begin());
    }
  }
  return spelling;
}

//===----------------------------------------------------------------------===//
// Finding functions
//===----------------------------------------------------------------------===//

namespace {
/// The ops that lead to one result. It grows upwards, the latest op first, so a
/// value that is left over alone is all that the ops read.
class Slice {
public:
  explicit Slice(Operation *last) : block(last->getBlock()), pending{last} {}

  /// Takes in ops until they are a function of one value, which it returns.
  Elements growToNextInput();
  ArrayRef<Operation *> getOps() const { return ops; }

private:
  struct IsLater {
    bool operator()(Operation *a, Operation *b) const {
      return b->isBeforeInBlock(a);
    }
  };

  /// The op that gives `elements`, if a function can go on through it.
  Operation *getStep(const Elements &elements) const;

  Block *block;
  SmallVector<Operation *> ops;
  std::set<Operation *, IsLater> pending;
  /// An operand that no step gives.
  Elements source;
};
} // namespace

static bool canEvaluate(Operation *op) {
  if (auto rounding = dyn_cast<arith::TruncFOp>(op))
    return isIncidental(rounding);
  return !isa<arith::BitcastOp>(op);
}

Operation *Slice::getStep(const Elements &elements) const {
  Operation *op = elements.getRoot().getDefiningOp();
  bool isStep =
      !elements.isRearranged() && isElementwise(op) && op->getBlock() == block;
  return isStep ? op : nullptr;
}

Elements Slice::growToNextInput() {
  while (!pending.empty() && ops.size() < kLongestSpelling) {
    Operation *latest = pending.extract(pending.begin()).value();
    if (!canEvaluate(latest))
      return {};
    ops.push_back(latest);
    for (Elements operand : latest->getOperands()) {
      if (operand.getNumber())
        continue;
      if (Operation *step = getStep(operand))
        pending.insert(step);
      else if (!source)
        source = operand;
      else if (source != operand)
        return {};
    }
    if (pending.size() + bool(source) != 1)
      continue;
    Elements input = source ? source : (*pending.begin())->getResult(0);
    if (input.getType().isFloat())
      return input;
  }
  return {};
}

namespace {
struct RaiseActivation : IdiomPattern {
  using IdiomPattern::IdiomPattern;

  Value raise(Operation *last, FlatBuilder &flat) const override {
    Slice slice(last);
    for (int tried = 0; tried < kMostInputs; ++tried) {
      Elements input = slice.growToNextInput();
      if (!input)
        break;
      auto [entry, isNew] = verdicts.try_emplace(spell(slice.getOps()));
      if (isNew)
        entry->second = judge(slice.getOps());
      auto [activation, difference] = entry->second;
      if (!activation)
        continue;

      StringRef idiom = activation->opName.split('.').second;
      std::optional<std::string> obstacle =
          difference ? "it has another value at " +
                           llvm::to_string(llvm::format("%g", *difference))
                     : findObstacle(last, input);
      if (obstacle) {
        misses.add(idiom, input.getRoot(), last->getLoc(), *obstacle);
        continue;
      }
      misses.retract(idiom, input.getRoot());
      Value operand = flat.get(input, getHalfOrSingle(input));
      StringAttr name = flat.builder.getStringAttr(activation->opName);
      return flat.builder
          .create(flat.location, name, operand, operand.getType())
          ->getResult(0);
    }
    return {};
  }

  /// Every layer spells its activation in the same way.
  mutable std::map<Spelling, Verdict> verdicts;
};
} // namespace

void mid::populateActivationPatterns(RewritePatternSet &patterns,
                                     NearMisses &misses) {
  patterns.add<RaiseActivation>(patterns.getContext(), misses);
}
