//===- RangeKernels.cpp - Attends to one range of keys --------------------===//
//
// Scores and weights live only in the scratch buffer.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

#include "Buffers.h"
#include "Computations.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Planner/StepCalls.h"

#include <bit>
#include <cfloat>

using namespace tile;
using namespace tile::mid;
using namespace tile::mid::attention;
using namespace tile::planner;
using enum ScalarType;

namespace {
class RangeWriter {
public:
  RangeWriter(OpKernels &kernels, const Scoring &scoring,
              const RoundForms &forms, int64_t shard, bool transposesFirst);

  Calls write() &&;

private:
  enum Buffer { kParts, kStatistics, kQueries, kKeys, kValues, kFirstMask };
  enum class Sight { None, Some, All };

  /// Adjacent rows of one matrix, which are computed together.
  struct Strip {
    int64_t matrix, first;
    Rows rows;
  };

  /// The last key of the range that a row of the shard sees.
  int64_t getLastKey(int64_t row) const;
  Sight getSight(int64_t first, int64_t count) const;
  int64_t getRowNumber(const Strip &strip) const {
    return strip.matrix * queries + strip.first;
  }
  /// Its rows without their padding.
  int64_t countQueries(const Strip &strip) const {
    return std::min(strip.rows.size(), own.extents[2] - strip.first);
  }
  Place getStatistic(const Strip &strip, int which) const {
    return advance({kStatistics}, F32,
                   which * own.padded[1] * queries + getRowNumber(strip));
  }
  Place getPart(const Strip &strip) const {
    return advance({kParts}, attention.sumType, getRowNumber(strip) * columns);
  }
  Walk walkMask(const Strip &strip, int number) const;
  /// Whether the softmax runs down the columns of the first product as it is.
  /// Its padding is then one run, which is cheaper to hide than to leave out.
  bool hasBareColumns() const {
    return swapped && attention.masks.empty() && !attention.rescoredType &&
           isUsableScale(scoring.scale);
  }

  /// The product of a strip's weights, which lie at `left`, and the values.
  Gemm getMixing(const Strip &strip, Place left) const;
  /// Whether the weights are row-major, so that long loops can divide them.
  bool hasWeightsInRows(const Strip &strip) const {
    return getMixing(strip, {}).leftGrain != 0;
  }

  void attend(const Strip &strip, Sight sight);
  void skip(const Strip &strip);
  void fill(const Computation &number, ScalarType type, Place place,
            int64_t size);
  void multiply(Gemm gemm);
  Place getQueries(const Strip &strip, float &scale, Scratch &scratch);
  Walk score(const Strip &strip, Place left, bool isFinite, Scratch &scratch);
  Walk rescore(const Strip &strip, const Walk &scores, Scratch &scratch);
  void hideLateKeys(const Strip &strip, const Walk &scores);
  Walk weigh(const Strip &strip, const Walk &scores, float scale, bool isFinite,
             Scratch &scratch);

  /// Runs `nest`, which has the loops of a matrix but no extents for its
  /// columns, over the keys [begin, end). `begin` is the start of a panel.
  void runOverKeys(const Computation &computation, Nest nest, int64_t begin,
                   int64_t end);
  /// The same over all keys, for a computation that could overflow on the rows
  /// of padding. Those get zeros, and so its result must be row-major.
  void runOverQueries(const Computation &computation, Nest nest,
                      const Strip &strip);

  OpKernels &kernels;
  const Scoring &scoring;
  const Attention &attention;
  const RoundForms &forms;
  Shard own;
  bool swapped;
  /// Whether swapped scores are transposed by a copy, or else by the softmax.
  bool transposesFirst;
  /// As stored, but for `keys`. `weights` is `keys` in whole grains.
  int64_t queries, depth, firstKey, keys, weights, columns;
  Calls calls;
};
} // namespace

RangeWriter::RangeWriter(OpKernels &kernels, const Scoring &scoring,
                         const RoundForms &forms, int64_t shard,
                         bool transposesFirst)
    : kernels(kernels), scoring(scoring), attention(scoring.attention),
      forms(forms), own(forms.parts.layout.getShard(shard)),
      swapped(forms.parts.layout.order.transposed),
      transposesFirst(transposesFirst), queries(own.padded[2]),
      depth(llvm::alignTo(attention.depth, getGrain(F16))),
      columns(own.padded[3]) {
  ArrayRef<int64_t> ranges = forms.operands[1].layout.dims.back().extents;
  firstKey = llvm::sum_of(ranges.take_front(own.origin[0]));
  keys = ranges[own.origin[0]];
  weights = llvm::alignTo(keys, getGrain(attention.weightType));
}

int64_t RangeWriter::getLastKey(int64_t row) const {
  const Strides &lastKeys = *scoring.lastKeys;
  Index digits = delinearize(own.origin[2] + row, lastKeys.extents);
  return std::inner_product(digits.begin(), digits.end(),
                            lastKeys.strides.begin(),
                            lastKeys.offset - firstKey);
}

RangeWriter::Sight RangeWriter::getSight(int64_t first, int64_t count) const {
  if (!scoring.lastKeys)
    return Sight::All;
  auto lastKeys = llvm::map_to_vector<kPanel>(
      llvm::seq(first, std::min(first + count, own.extents[2])),
      [&](int64_t row) { return getLastKey(row); });
  return *llvm::max_element(lastKeys) < 0          ? Sight::None
         : *llvm::min_element(lastKeys) < keys - 1 ? Sight::Some
                                                   : Sight::All;
}

Walk RangeWriter::walkMask(const Strip &strip, int number) const {
  const auto &[shape, type] = attention.masks[number];
  const Layout &layout = forms.operands[kFirstMask - kQueries + number].layout;
  int64_t width =
      shape[2] == 1 ? 1 : llvm::alignTo(keys, layout.dims.back().pad);
  int64_t row = shape[1] == 1 ? 0 : width;
  int64_t matrix = shape[0] == 1 ? 0 : std::max(width, queries * row);
  return {getAccessType(type),
          advance({kFirstMask + number}, type,
                  strip.matrix * matrix + strip.first * row),
          strip.rows.getRowMajorStrides(row, shape[2] != 1)};
}

void RangeWriter::runOverKeys(const Computation &computation, Nest nest,
                              int64_t begin, int64_t end) {
  auto run = [&](int64_t firstPanel, int64_t panels, int64_t width) {
    if (panels * width == 0)
      return;
    Nest part = nest;
    part.extents.append({panels, width});
    for (Walk &walk : llvm::concat<Walk>(part.outputs, part.inputs))
      walk.place = advance(walk.place, walk.type, firstPanel * walk.strides[2]);
    for (Counter &counter : part.counters)
      counter.start += firstPanel * counter.steps[2];
    kernels.getCompiler().appendCalls(computation, part, calls);
  };
  if (begin >= end)
    return;
  run(begin / kPanel, (end - begin) / kPanel, kPanel);
  run(end / kPanel, 1, end % kPanel);
}

void RangeWriter::runOverQueries(const Computation &computation, Nest nest,
                                 const Strip &strip) {
  int64_t count = countQueries(strip), height = strip.rows.height;
  Walk result = nest.outputs.front();
  nest.extents = {count / height, height};
  if (count >= height)
    runOverKeys(computation, nest, 0, keys);
  if (count == strip.rows.size())
    return;

  for (Walk &walk : llvm::concat<Walk>(nest.outputs, nest.inputs))
    walk.place =
        advance(walk.place, walk.type, count / height * walk.strides[0]);
  nest.extents = {1, count % height};
  runOverKeys(computation, nest, 0, keys);
  fill(kernels.getCompiler().getZero(result.type), result.type,
       advance(result.place, result.type, count * weights),
       (strip.rows.size() - count) * weights);
}

void RangeWriter::fill(const Computation &number, ScalarType type, Place place,
                       int64_t size) {
  kernels.getCompiler().appendCalls(
      number, {.extents = {size}, .outputs = {{type, place, {1}}}}, calls);
}

/// Takes `gemm` with the queries as its rows.
void RangeWriter::multiply(Gemm gemm) {
  if (swapped) {
    std::swap(gemm.rows, gemm.columns);
    std::swap(gemm.left, gemm.weights);
  }
  gemm.interleaved = true;
  kernels.getCompiler().appendCalls(gemm, calls);
}

/// Applies the masks, or else only transposes. Either way the new scores have
/// the keys of a row side by side, as masks and weights do.
Walk RangeWriter::rescore(const Strip &strip, const Walk &scores,
                          Scratch &scratch) {
  const Rows &rows = strip.rows;
  ScalarType type = attention.rescoredType.value_or(scores.type);
  Walk result{type, scratch.take(type, rows.size() * weights),
              rows.getRowMajorStrides(weights)};
  Nest nest{.extents = {rows.panels, rows.height},
            .outputs = {result},
            .inputs = {scores}};
  for (int number :
       llvm::seq<int>(attention.readsMask ? 0 : attention.masks.size()))
    nest.inputs.push_back(walkMask(strip, number));
  Computations &computations = kernels.getComputations();
  StringRef add = scoring.isHiding ? "add_hiding" : "add_masking";
  if (scoring.body && mayOverflow(scoring.body))
    runOverQueries(computations.getBody(scoring.body), nest, strip);
  else if (attention.rescoredType)
    runOverKeys(scoring.body ? computations.getBody(scoring.body)
                             : computations.get(add, "add_f16"),
                nest, 0, keys);
  else
    runOverKeys(kernels.getCompiler().getCopy(type), nest, 0, weights);
  return result;
}

/// Only a narrow band of keys is late for some rows of a panel and not for all.
void RangeWriter::hideLateKeys(const Strip &strip, const Walk &scores) {
  auto getComputation = [&](StringRef name) -> const Computation & {
    return kernels.getComputations().get(getTypedName(name, scores.type),
                                         "causal_mask");
  };
  int64_t count = countQueries(strip);
  for (int64_t row = 0, run; row < count; row += run) {
    int64_t last = getLastKey(strip.first + row);
    int64_t most = std::min(count - row, kPanel - row % kPanel);
    for (run = 1; run < most; ++run)
      if (getLastKey(strip.first + row + run) != last + run)
        break;

    Walk walk = scores;
    walk.place = advance(walk.place, walk.type,
                         row / strip.rows.height * walk.strides[0] +
                             row % strip.rows.height * walk.strides[1]);
    Nest nest{.extents = {1, run}, .outputs = {walk}};
    int64_t unseen = std::min<int64_t>(
        keys, llvm::alignTo(std::max<int64_t>(0, last + run), kPanel));
    runOverKeys(getComputation("hide"), nest, unseen, keys);
    nest.inputs = {walk};
    nest.counters = {{-last, {0, -1, kPanel, 1}}};
    if (last + 1 < keys)
      runOverKeys(getComputation("hide_late"), nest,
                  llvm::alignDown(std::max<int64_t>(0, last + 1), kPanel),
                  unseen);
  }
}

/// Leaves the statistics, and returns the weights, in the order of the second
/// product.
Walk RangeWriter::weigh(const Strip &strip, const Walk &scores, float scale,
                        bool isFinite, Scratch &scratch) {
  // The loops are: panel, row; grain of the weights, its panel, key.
  const Rows &rows = strip.rows;
  int64_t grain = getGrain(attention.weightType);
  SmallVector<Walk, 3> inputs = {scores};
  if (attention.readsMask)
    inputs.push_back(walkMask(strip, 0));
  for (Walk &input : inputs)
    input.strides.insert(&input.strides[2], input.strides[2] * grain / kPanel);
  // Weights that lie apart from their quotients are loaded as those are stored.
  int64_t size = rows.size() * weights;
  bool liesApart =
      hasWeightsInRows(strip) && isEasyToPlace(size * getByteSize(F16));
  Walk result{attention.weightType,
              liesApart ? Place{kSpareBuffer}
                        : scratch.take(attention.weightType, size),
              {weights * rows.height, grain, grain * rows.height, kPanel, 1}};
  if (hasWeightsInRows(strip))
    result.strides = {0, weights, grain, kPanel, 1};
  Walk tops{F32, scratch.take(F32, rows.size()), {rows.height, 1, 0, 0, 0}};
  Walk sums{F32, getStatistic(strip, 1), tops.strides};

  Nest nest{.extents = {rows.panels, rows.height, weights / grain,
                        grain / kPanel, kPanel},
            .numReductions = 3,
            .limit = keys,
            .outputs = {tops, {F32, getStatistic(strip, 0), tops.strides}},
            .inputs = inputs,
            .scalars = {std::bit_cast<uint32_t>(scale)}};
  StringRef label = scoring.fp8Scale ? "softmax_f8" : "softmax_f16";
  Computations &computations = kernels.getComputations();
  KernelCompiler &compiler = kernels.getCompiler();
  if (scale == 1 && scores.type == F16 && !attention.readsMask) {
    tops = nest.outputs.back();
    nest.outputs = {tops};
    nest.scalars.clear();
    compiler.appendCalls(computations.get("top_unscaled", label), nest, calls);
  } else {
    compiler.appendCalls(
        computations.get(attention.readsMask ? "top_shown"
                                             : getTypedName("top", scores.type),
                         label),
        nest, calls);
  }

  if (hasBareColumns())
    nest.limit.reset();
  nest.outputs = {result, sums};
  nest.inputs.push_back(tops);
  if (scores.type == F16) {
    nest.scalars.clear();
    kernels.appendExponentials(nest,
                               {.scale = scale,
                                .isFinite = isFinite,
                                .fp8Scale = scoring.fp8Scale,
                                .readsMask = attention.readsMask},
                               calls);
  } else {
    compiler.appendCalls(computations.get("exp_f32", label, scoring.fp8Scale),
                         nest, calls);
  }
  if (scoring.fp8Scale)
    return result;
  // Undivided, an F16 product could be as many times too large as there are
  // keys.
  Walk divided = result;
  if (liesApart)
    divided.place = scores.place;
  compiler.appendCalls(computations.get("divide_weight", "softmax_divide_f16"),
                       {.extents = nest.extents,
                        .outputs = {divided},
                        .inputs = {sums, result},
                        .mayConstrainBanks = liesApart},
                       calls);
  return divided;
}

/// Returns where the queries lie. If that is cheaper than scaling the scores,
/// it scales them by `scale`, and sets that to 1.
Place RangeWriter::getQueries(const Strip &strip, float &scale,
                              Scratch &scratch) {
  Place plain = advance({kQueries}, F16, getRowNumber(strip) * depth);
  // The kernel's left operand may not share the scratch buffer with its result.
  if (!hasBareColumns() || scale >= 1 || keys <= 3 * depth)
    return plain;
  int64_t size = strip.rows.size() * depth;
  Place scaled = scratch.take(F16, size);
  kernels.getCompiler().appendCalls(
      kernels.getComputations().get("scale_query", "attention_scale"),
      {.extents = {size},
       .outputs = {{F16, scaled, {1}}},
       .inputs = {{F16, plain, {1}}},
       .scalars = {std::bit_cast<uint32_t>(std::exchange(scale, 1))},
       .mayConstrainBanks = isEasyToPlace(size * getByteSize(F16))},
      calls);
  return scaled;
}

Walk RangeWriter::score(const Strip &strip, Place left, bool isFinite,
                        Scratch &scratch) {
  const Rows &rows = strip.rows;
  int64_t stored = llvm::alignTo(keys, swapped ? 1 : kPanel);
  int64_t spaced = hasBareColumns() ? weights : stored;
  Walk scores{attention.scoreType,
              scratch.take(attention.scoreType, rows.size() * weights),
              rows.getProductStrides(spaced)};
  int64_t height = spaced == stored ? rows.size() : rows.height;
  for (int64_t row = 0; row < rows.size(); row += height)
    multiply({.type = F16,
              .rows = height,
              .inner = depth,
              .columns = stored,
              .result = advance(scores.place, scores.type, row * spaced),
              .left = advance(left, F16, row * depth),
              .weights = advance({kKeys}, F16, strip.matrix * stored * depth),
              .sumType = attention.scoreType});
  if (spaced != stored)
    kernels.getCompiler().appendCalls(
        kernels.getComputations().get(isFinite ? "hide_finitely" : "hide_f16",
                                      "fill"),
        {.extents = {rows.panels, (spaced - keys) * kPanel},
         .outputs = {{F16,
                      advance(scores.place, F16, keys * kPanel),
                      {spaced * kPanel, 1}}}},
        calls);
  return scores;
}

Gemm RangeWriter::getMixing(const Strip &strip, Place left) const {
  ScalarType type = attention.weightType;
  Gemm gemm{.type = type,
            .rows = strip.rows.size(),
            .inner = weights,
            .columns = columns,
            .result = getPart(strip),
            .left = left,
            .weights =
                advance({kValues}, type, strip.matrix * weights * columns),
            .fp8Scale = scoring.fp8Scale.value_or(0),
            .sumType = attention.sumType,
            .leftGrain = weights,
            .isMean = !scoring.fp8Scale};
  if (swapped || scoring.fp8Scale || !kernels.getCompiler().hasKernel(gemm))
    gemm.leftGrain = 0;
  return gemm;
}

void RangeWriter::attend(const Strip &strip, Sight sight) {
  bool isFinite = sight == Sight::All && !attention.rescoredType;
  float scale = scoring.scale;
  Scratch scratch;
  Walk scores =
      score(strip, getQueries(strip, scale, scratch), isFinite, scratch);
  if (attention.rescoredType || transposesFirst)
    scores = rescore(strip, scores, scratch);
  if (sight == Sight::Some)
    hideLateKeys(strip, scores);

  multiply(
      getMixing(strip, weigh(strip, scores, scale, isFinite, scratch).place));
}

void RangeWriter::skip(const Strip &strip) {
  KernelCompiler &compiler = kernels.getCompiler();
  int64_t rows = strip.rows.size();
  fill(compiler.getZero(attention.sumType), attention.sumType, getPart(strip),
       rows * columns);
  fill(kernels.getComputations().get("no_top", "fill"), F32,
       getStatistic(strip, 0), rows);
  fill(compiler.getZero(F32), F32, getStatistic(strip, 1), rows);
}

Calls RangeWriter::write() && {
  int64_t height = Rows(queries, swapped).height;
  for (int64_t first = 0, end; first < queries; first = end) {
    Sight sight = getSight(first, height);
    for (end = first + height; end < queries && getSight(end, height) == sight;)
      end += height;
    for (int64_t matrix : llvm::seq(own.padded[1])) {
      Strip strip{matrix, first, Rows(end - first, swapped)};
      sight == Sight::None ? skip(strip) : attend(strip, sight);
    }
  }
  return std::move(calls);
}

Calls mid::getAttendCalls(OpKernels &kernels, const Scoring &scoring,
                          const RoundForms &forms, int64_t shard) {
  auto write = [&](bool transposesFirst) {
    return RangeWriter(kernels, scoring, forms, shard, transposesFirst).write();
  };
  if (!forms.parts.layout.order.transposed || scoring.attention.rescoredType)
    return write(false);
  return std::min(write(false), write(true),
                  [](const Calls &first, const Calls &second) {
                    return getCost(first).cycles < getCost(second).cycles;
                  });
}
