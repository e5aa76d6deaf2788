//===- AccumulatorOps.cpp - Sums, transposition and matrix products -------===//

#include "Numbers.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <span>

using namespace tile;
using namespace tile::processor;

/// The units form two sets, and values move through a set two at a time.
constexpr int kSetUnits = ipu::kNumAmpUnits / 2;
using Pair = std::array<uint32_t, 2>;

/// A sum of products of F16 or FP8 values, rounded once.
template <size_t Count>
static double dot(std::array<double, Count> x, std::array<double, Count> y) {
  // Each product is a multiple of kUnit below 2^32, so 128 bits hold the sum.
  constexpr double kUnit = 0x1p-48;
  __int128 sum = 0;
  for (size_t i = 0; i < Count; ++i) {
    if (std::isnan(x[i] * y[i]))
      return kNan;
    sum += static_cast<__int128>(x[i] * y[i] / kUnit);
  }
  return static_cast<double>(sum) * kUnit;
}

/// One product of any two values. Like a sum, it is never -0.
static double dot(Lanes<1> x, Lanes<1> y) { return x[0] * y[0] + 0.0; }

static double roundToSingle(Context &context, double value) {
  return Single::decode(Single::round(context, value));
}

/// Adds `term(unit)` to the first Count sums.
template <int Count, typename Term>
static void accumulate(Context &context, Term term) {
  for (int unit = 0; unit < Count; ++unit) {
    uint32_t &sum = context.sums[unit];
    sum = Single::round(context, Single::decode(sum) +
                                     roundToSingle(context, term(unit)));
  }
}

/// Takes the first two values of a set, and appends `pair`.
static Pair shift(Accumulators &accumulators, int set, Pair pair) {
  std::span chain(&accumulators[set * kSetUnits], kSetUnits);
  Pair first = {chain[0], chain[1]};
  std::copy(chain.begin() + 2, chain.end(), chain.begin());
  std::copy(pair.begin(), pair.end(), chain.end() - 2);
  return first;
}

/// A source on its way into the accumulators, which take F32 bits as they are.
template <typename Format, int Count>
static Packed<Single, Count> readAsSingles(Context &context,
                                           const Operation &op, int source) {
  if constexpr (std::is_same_v<Format, Single>) {
    return op.read<Packed<Single, Count>>(context, source);
  } else {
    auto x = readLanes<Format, Count>(context, op, source);
    return tabulate<Count>([&](int i) { return Single::encode(x[i]); });
  }
}

/// The way out.
template <typename Format, int Count>
static void writeFromSingles(Context &context, const Operation &op,
                             const uint32_t *bits) {
  if constexpr (std::is_same_v<Format, Single>)
    op.write(context, readBytes<Packed<Single, Count>>(bits));
  else
    writeLanes<Format>(context, op, tabulate<Count>([&](int i) {
                         return Single::decode(bits[i]);
                       }));
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

static double itself(double x) { return x; }
static double magnitude(double x) { return std::fabs(x); }
static double square(double x) { return x * x; }

template <typename Format, int Count, auto Function>
static void addLanes(Context &context, const Operation &op) {
  auto x = readLanes<Format, Count>(context, op, 0);
  accumulate<Count>(context, [&](int i) { return Function(x[i]); });
}

template <int Count>
static void addProducts(Context &context, const Operation &op) {
  auto x = readLanes<Single, Count>(context, op, 0);
  auto y = readLanes<Single, Count>(context, op, 1);
  accumulate<Count>(context, [&](int i) { return x[i] * y[i]; });
}

template <int Count>
static void addDotsOfPairs(Context &context, const Operation &op) {
  auto x = readLanes<Half, Count>(context, op, 0);
  auto y = readLanes<Half, Count>(context, op, 1);
  accumulate<Count / 2>(context, [&](int i) {
    return dot<2>({x[2 * i], x[2 * i + 1]}, {y[2 * i], y[2 * i + 1]});
  });
}

static void addOuterProduct(Context &context, const Operation &op) {
  auto x = readLanes<Single, 2>(context, op, 0);
  auto y = readLanes<Single, 2>(context, op, 1);
  accumulate<4>(context, [&](int i) { return x[i % 2] * y[i / 2]; });
}

static void getSums(Context &context, const Operation &op) {
  writeFromSingles<Half, 4>(context, op, context.sums.data());
}

static void mix(Context &context, const Operation &op) {
  auto x = readLanes<Half, 4>(context, op, 0);
  auto y = readLanes<Half, 4>(context, op, 1);
  Lanes<2> factors = {Half::read(context, context.tas),
                      Half::read(context, context.tas >> 16)};
  getSums(context, op);
  for (int i = 0; i < 4; ++i)
    context.sums[i] = Single::round(context, dot<2>(factors, {x[i], y[i]}));
}

static void scaleAndAdd(Context &context, const Operation &op) {
  auto x = readLanes<Single, 2>(context, op, 0);
  auto y = readLanes<Single, 2>(context, op, 1);
  double factor = Single::decode(context.tas);
  writeFromSingles<Single, 2>(context, op, context.sums.data());
  for (int i = 0; i < 2; ++i)
    context.sums[i] =
        Single::round(context, roundToSingle(context, factor * x[i]) + y[i]);
}

template <typename Format>
static void shiftThrough(Context &context, const Operation &op) {
  uint32_t chain = op.get(context, 1);
  if (chain > 3)
    fail("operand", "gina flags {0}", chain);
  Pair first = shift(chain % 2 ? context.queue : context.sums, chain / 2,
                     readAsSingles<Format, 2>(context, op, 0));
  writeFromSingles<Format, 2>(context, op, first.data());
}

//===----------------------------------------------------------------------===//
// Transposition
//===----------------------------------------------------------------------===//

static uint32_t checkPhase(uint32_t phase) {
  if (phase > 1)
    fail("operand", "phase {0}", phase);
  return phase;
}

static void readColumn(Context &context, const Operation &op) {
  if (checkPhase(op.get(context, 0)) == 0)
    std::copy_n(context.sums.begin(), kSetUnits, context.queue.begin());
  op.write(context, shift(context.queue, 0, {}));
}

static void feedRows(Context &context, const Operation &op) {
  uint32_t phase = checkPhase(op.get(context, 2));
  auto x = op.read<Packed<Half, 4>>(context, 0);
  auto y = op.read<Packed<Half, 4>>(context, 1);
  op.write(context, shift(context.queue, 0, {}));
  for (int i = 0; i < 4; ++i)
    context.sums[2 * i + phase] = x[i] | uint32_t{y[i]} << 16;
}

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

/// The weights that `unit` has for the Count inputs of `phase`.
template <typename Format, int Count>
static Lanes<Count> getWeights(const Context &context, int unit, int phase) {
  constexpr int kPerUnit = ipu::kNumWeightRegisters / ipu::kNumAmpUnits;
  using Row = Packed<Format, kPerUnit * 8 / sizeof(typename Format::Bits)>;
  auto row = readBytes<Row>(&context.tile->weights[kPerUnit * unit]);
  return tabulate<Count>([&](int i) {
    if constexpr (std::is_same_v<Format, Quarter>)
      return Quarter::decode(row[phase * Count + i],
                             context.fpFormats & ipu::csr::kWeightsF143);
    else
      return Format::read(context, row[phase * Count + i]);
  });
}

/// The half of a phase that adds Count inputs to the sums of `Sets` sets.
template <typename Format, int Count, int Sets>
static void multiply(Context &context, const Operation &op) {
  if (op.phase < 0)
    fail("operand", "AMP flags {0} are not in amp_flags", op.get(context, 2));
  auto x = readLanes<Format, Count>(context, op, 0);
  double scale = std::is_same_v<Format, Quarter> ? getScale(context) : 1;
  if (op.phase == 0)
    std::swap_ranges(context.sums.begin(),
                     context.sums.begin() + Sets * kSetUnits,
                     context.queue.begin());
  accumulate<Sets * kSetUnits>(context, [&](int unit) {
    return dot(x, getWeights<Format, Count>(context, unit, op.phase)) * scale;
  });
}

/// The other half: partials go into the queue of `Sets` sets, and results
/// leave.
template <typename In, typename Out, int Sets>
static void advanceQueue(Context &context, const Operation &op,
                         int firstSet = 0) {
  auto partials = readAsSingles<In, 2 * Sets>(context, op, 1);
  auto results = tabulate<Sets>([&](int i) {
    return shift(context.queue, firstSet + i,
                 {partials[2 * i], partials[2 * i + 1]});
  });
  writeFromSingles<Out, 2 * Sets>(
      context, op, std::bit_cast<Packed<Single, 2 * Sets>>(results).data());
}

template <typename Format, int Count, int Sets, typename In, typename Out>
static void ampPhase(Context &context, const Operation &op) {
  multiply<Format, Count, Sets>(context, op);
  advanceQueue<In, Out, Sets>(context, op);
}

/// Both sets multiply, but their queues take turns.
static void ampPhaseOfSingles(Context &context, const Operation &op) {
  multiply<Single, 1, 2>(context, op);
  advanceQueue<Single, Single, 1>(context, op, op.phase % 2);
}

Handler processor::getAccumulatorHandler(ipu::Opcode opcode) {
  using enum ipu::Opcode;
  switch (opcode) {
    // clang-format off
  case F16v4acc:       return addLanes<Half, 4, itself>;
  case F16v4absacc:    return addLanes<Half, 4, magnitude>;
  case F16v8acc:       return addLanes<Half, 8, itself>;
  case F16v8absacc:    return addLanes<Half, 8, magnitude>;
  case F16v8sqacc:     return addLanes<Half, 8, square>;
  case F32v4acc:       return addLanes<Single, 4, itself>;
  case F32v4absacc:    return addLanes<Single, 4, magnitude>;
  case F32v4sqacc:     return addLanes<Single, 4, square>;
  case F32mac:         return addProducts<1>;
  case F32v2mac:       return addProducts<2>;
  case F16v2cmac:      return addDotsOfPairs<2>;
  case F16v4cmac:      return addDotsOfPairs<4>;
  case F32v2aop:       return addOuterProduct;
  case F16v4gacc:      return getSums;
  case F16v4mix:       return mix;
  case F32v2axpy:      return scaleAndAdd;
  case F16v2gina:      return shiftThrough<Half>;
  case F32v2gina:      return shiftThrough<Single>;
  case F16v4stacc:     return readColumn;
  case F16v4istacc:    return feedRows;
  case F16v4hihov4amp: return ampPhase<Half, 4, 2, Half, Half>;
  case F8v8hihov4amp:  return ampPhase<Quarter, 8, 2, Half, Half>;
  case F16v4sisoamp:   return ampPhase<Half, 4, 1, Single, Single>;
  case F16v4hihoamp:   return ampPhase<Half, 4, 1, Half, Half>;
  case F16v4sihoamp:   return ampPhase<Half, 4, 1, Single, Half>;
  case F32sisov2amp:   return ampPhaseOfSingles;
  default:             return nullptr;
    // clang-format on
  }
}
