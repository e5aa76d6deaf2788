//===- Kernels.cpp - The calls of streamed attention ----------------------===//
//
// Scores and weights live only in the scratch buffer. All matrices here have a
// row for each query, whichever way they are stored, so one set of loops serves
// both orientations of the products.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

#include "../Computations.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Planner/StepCalls.h"

#include <bit>
#include <cfloat>

using namespace tile;
using namespace tile::mid;
using namespace tile::planner;
using enum ScalarType;

static constexpr int64_t kPanel = kPanelColumns;

static std::string getTypedName(StringRef name, ScalarType type) {
  return (name + "_" + stringifyScalarType(type)).str();
}

static Place advance(Place place, ScalarType type, int64_t elements) {
  return {place.buffer, place.offset + elements * getByteSize(type)};
}

namespace {
/// Rows in panels, if the queries are the kernel's columns, or else all in one.
struct Rows {
  Rows(int64_t count, bool swapped)
      : panels(swapped ? count / kPanel : 1), height(count / panels),
        swapped(swapped) {}

  int64_t size() const { return panels * height; }

  /// The strides of a product with so many columns: by panel of rows, row,
  /// panel of columns, and column.
  Index getProductStrides(int64_t columns) const {
    if (swapped)
      return {columns * kPanel, 1, kPanel * kPanel, kPanel};
    return {0, kPanel, height * kPanel, 1};
  }
  Index getRowMajorStrides(int64_t row, int64_t column = 1) const {
    return {height * row, row, kPanel * column, column};
  }

  int64_t panels, height;
  bool swapped;
};

/// Hands out the scratch buffer.
class Scratch {
public:
  Place take(ScalarType type, int64_t elements) {
    constexpr int64_t kAlignment = 32;
    int64_t bytes = llvm::alignTo(elements * getByteSize(type), kAlignment);
    return {kScratchBuffer, std::exchange(end, end + bytes)};
  }

private:
  int64_t end = 0;
};
} // namespace

//===----------------------------------------------------------------------===//
// One range of keys
//===----------------------------------------------------------------------===//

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
    return swapped && !attention.rescoredType && isUsableScale(scoring.scale);
  }

  void attend(const Strip &strip, Sight sight);
  void skip(const Strip &strip);
  void multiply(Gemm gemm);
  Place getQueries(const Strip &strip, float &scale, Scratch &scratch);
  Walk score(const Strip &strip, Place left, bool isFinite, Scratch &scratch);
  Walk rescore(const Strip &strip, const Walk &scores, Scratch &scratch);
  void hideLateKeys(const Strip &strip, const Walk &scores);
  Walk weigh(const Strip &strip, Walk scores, float scale, bool isFinite,
             Scratch &scratch);

  /// Runs `nest`, which has the loops of a matrix but no extents for its
  /// columns, over the keys [begin, end). `begin` is the start of a panel.
  void runOverKeys(const Computation &computation, Nest nest, int64_t begin,
                   int64_t end);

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
  for (int number : llvm::seq<int>(attention.masks.size()))
    nest.inputs.push_back(walkMask(strip, number));
  Computations &computations = kernels.getComputations();
  StringRef add = scoring.isHiding ? "add_hiding" : "add_masking";
  if (attention.rescoredType)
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
  int64_t count = std::min(strip.rows.size(), own.extents[2] - strip.first);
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
Walk RangeWriter::weigh(const Strip &strip, Walk scores, float scale,
                        bool isFinite, Scratch &scratch) {
  // The loops are: panel, row; grain of the weights, its panel, key.
  const Rows &rows = strip.rows;
  int64_t grain = getGrain(attention.weightType);
  scores.strides.insert(&scores.strides[2], scores.strides[2] * grain / kPanel);
  Walk result{attention.weightType,
              scratch.take(attention.weightType, rows.size() * weights),
              {weights * rows.height, grain, grain * rows.height, kPanel, 1}};
  Walk tops{F32, scratch.take(F32, rows.size()), {rows.height, 1, 0, 0, 0}};
  Walk sums{F32, getStatistic(strip, 1), tops.strides};

  Nest nest{.extents = {rows.panels, rows.height, weights / grain,
                        grain / kPanel, kPanel},
            .numReductions = 3,
            .limit = keys,
            .outputs = {tops, {F32, getStatistic(strip, 0), tops.strides}},
            .inputs = {scores},
            .scalars = {std::bit_cast<uint32_t>(scale)}};
  StringRef label = scoring.fp8Scale ? "softmax_f8" : "softmax_f16";
  Computations &computations = kernels.getComputations();
  KernelCompiler &compiler = kernels.getCompiler();
  compiler.appendCalls(
      computations.get(getTypedName("top", scores.type), label), nest, calls);

  if (hasBareColumns())
    nest.limit.reset();
  nest.outputs = {result, sums};
  nest.inputs.push_back(tops);
  if (scores.type == F16) {
    nest.scalars.clear();
    kernels.appendExponentials(
        nest,
        {.scale = scale, .isFinite = isFinite, .fp8Scale = scoring.fp8Scale},
        calls);
  } else {
    compiler.appendCalls(computations.get("exp_f32", label, scoring.fp8Scale),
                         nest, calls);
  }
  // Undivided, an F16 product could be as many times too large as there are
  // keys.
  if (!scoring.fp8Scale)
    compiler.appendCalls(
        computations.get("divide_weight", "softmax_divide_f16"),
        {.extents = nest.extents,
         .outputs = {result},
         .inputs = {result, sums}},
        calls);
  return result;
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

  ScalarType type = attention.weightType;
  Walk weighed = weigh(strip, scores, scale, isFinite, scratch);
  multiply(
      {.type = type,
       .rows = strip.rows.size(),
       .inner = weights,
       .columns = columns,
       .result = getPart(strip),
       .left = weighed.place,
       .weights = advance({kValues}, type, strip.matrix * weights * columns),
       .fp8Scale = scoring.fp8Scale.value_or(0),
       .sumType = attention.sumType});
}

void RangeWriter::skip(const Strip &strip) {
  KernelCompiler &compiler = kernels.getCompiler();
  auto fill = [&](const Computation &number, ScalarType type, Place place,
                  int64_t width) {
    compiler.appendCalls(number,
                         {.extents = {strip.rows.size() * width},
                          .outputs = {{type, place, {1}}}},
                         calls);
  };
  fill(compiler.getZero(attention.sumType), attention.sumType, getPart(strip),
       columns);
  fill(kernels.getComputations().get("no_top", "fill"), F32,
       getStatistic(strip, 0), 1);
  fill(compiler.getZero(F32), F32, getStatistic(strip, 1), 1);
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

//===----------------------------------------------------------------------===//
// Several ranges
//===----------------------------------------------------------------------===//

namespace {
/// The loops over one slice of a shard of parts: matrix, panel of rows, row,
/// panel of columns, column.
struct SliceLoops {
  SliceLoops(const Form &parts, const Shard &shard);

  /// For a number that each row has.
  Index getRowStrides(int64_t row = 1, int64_t column = 0) const {
    Index strides = rows.getRowMajorStrides(row, column);
    strides.insert(strides.begin(), rows.size() * row);
    return strides;
  }

  Rows rows;
  /// Over all matrices.
  int64_t numRows;
  Shape extents;
  Index partStrides;
};
} // namespace

SliceLoops::SliceLoops(const Form &parts, const Shard &shard)
    : rows(shard.padded[2], parts.layout.order.transposed),
      numRows(shard.padded[1] * rows.size()) {
  int64_t columns = shard.padded[3];
  int64_t width = rows.swapped ? columns : kPanel;
  extents = {shard.padded[1], rows.panels, rows.height, columns / width, width};
  partStrides = rows.getProductStrides(columns);
  partStrides.insert(partStrides.begin(), rows.size() * columns);
}

static constexpr llvm::StringLiteral kMergeLabel = "attention_merge";

Calls mid::getJoinCalls(OpKernels &kernels, const Merging &merging,
                        const Form &parts, int64_t shard) {
  SliceLoops loops(parts, parts.layout.getShard(shard));
  auto walkStatistic = [&](int buffer, int which) {
    return Walk{F32, advance({buffer}, F32, which * loops.numRows), {1}};
  };
  Scratch scratch;
  Place earlier = scratch.take(F32, loops.numRows),
        later = scratch.take(F32, loops.numRows);

  Calls calls;
  Computations &computations = kernels.getComputations();
  kernels.getCompiler().appendCalls(
      computations.get(merging.isDivided ? "join_sums_divided" : "join_sums",
                       kMergeLabel),
      {.extents = {loops.numRows},
       .outputs = {walkStatistic(1, 0),
                   walkStatistic(1, 1),
                   {F32, earlier, {1}},
                   {F32, later, {1}}},
       .inputs = {walkStatistic(3, 0), walkStatistic(3, 1), walkStatistic(5, 0),
                  walkStatistic(5, 1)}},
      calls);
  kernels.getCompiler().appendCalls(
      computations.get(getTypedName("join_parts", parts.type), kMergeLabel),
      {.extents = loops.extents,
       .outputs = {{parts.type, {0}, loops.partStrides}},
       .inputs = {{parts.type, {2}, loops.partStrides},
                  {F32, earlier, loops.getRowStrides()},
                  {parts.type, {4}, loops.partStrides},
                  {F32, later, loops.getRowStrides()}}},
      calls);
  return calls;
}

namespace {
/// Writes the calls that take the slices of one shard to their weighted sum.
class Mixer {
public:
  Mixer(OpKernels &kernels, const Merging &merging, const SliceLoops &loops,
        ScalarType type, Scratch &scratch)
      : kernels(kernels), loops(loops), type(type), scratch(scratch),
        rows(loops.numRows), slice(getNumElements(loops.extents)) {
    // Any sum but zero is 1 or more, which `tiny` does not change.
    tiny = std::bit_cast<uint32_t>(merging.isGuarded ? 0x1p-100F : 0);
    // An undivided part counts by the weight of its top alone, which is 1.
    most = std::bit_cast<uint32_t>(merging.isDivided ? FLT_MAX : 1);
  }

  /// Two slices need no reduction, which halves the work.
  Calls mixTwo(const Walk &result) &&;
  Calls mixMany(int64_t ranges, Walk result) &&;

private:
  enum Buffer { kResult, kParts, kStatistics };

  void run(StringRef name, const Nest &nest) {
    kernels.getCompiler().appendCalls(
        kernels.getComputations().get(name, kMergeLabel), nest, calls);
  }
  /// The tops and sums of each range follow each other.
  Walk walkStatistic(int64_t number, Index strides) const {
    return {F32, advance({kStatistics}, F32, number * rows),
            std::move(strides)};
  }

  OpKernels &kernels;
  const SliceLoops &loops;
  ScalarType type;
  Scratch &scratch;
  int64_t rows, slice;
  uint32_t tiny, most;
  Calls calls;
};
} // namespace

Calls Mixer::mixTwo(const Walk &result) && {
  Nest shares{.extents = {rows}, .scalars = {tiny, most}};
  Nest parts{.extents = loops.extents, .outputs = {result}};
  for (int range : {0, 1}) {
    Place share = scratch.take(F32, rows);
    shares.outputs.push_back({F32, share, {1}});
    shares.inputs.append(
        {walkStatistic(2 * range, {1}), walkStatistic(2 * range + 1, {1})});
    parts.inputs.append(
        {{type, advance({kParts}, type, range * slice), loops.partStrides},
         {F32, share, loops.getRowStrides()}});
  }
  run("two_shares", shares);
  run(getTypedName("join_parts", type), parts);
  return std::move(calls);
}

Calls Mixer::mixMany(int64_t ranges, Walk result) && {
  // Each range's shares start on a whole vector.
  int64_t spacing = llvm::alignTo(rows, kBufferUnit / getByteSize(type));
  Walk top{F32, scratch.take(F32, rows), {1, 0}},
      sum{F32, scratch.take(F32, rows), {1, 0}},
      ownTop = walkStatistic(0, {1, 2 * rows}),
      ownSum = walkStatistic(1, {1, 2 * rows});
  Place shares = scratch.take(type, spacing * ranges);
  run("total", {.extents = {rows, ranges},
                .numReductions = 1,
                .outputs = {top, sum},
                .inputs = {ownTop, ownSum},
                .scalars = {tiny}});
  run(getTypedName("share", type), {.extents = {rows, ranges},
                                    .outputs = {{type, shares, {1, spacing}}},
                                    .inputs = {ownTop, ownSum, top, sum},
                                    .scalars = {most}});

  Nest nest{.extents = loops.extents,
            .numReductions = 1,
            .outputs = {std::move(result)},
            .inputs = {{type, {kParts}, loops.partStrides},
                       {type, shares, loops.getRowStrides()}}};
  nest.extents.push_back(ranges);
  nest.outputs[0].strides.push_back(0);
  nest.inputs[0].strides.push_back(slice);
  nest.inputs[1].strides.push_back(spacing);
  run(getTypedName("mix", type), nest);
  return std::move(calls);
}

Calls mid::getMergeCalls(OpKernels &kernels, const Merging &merging,
                         const MergeForms &forms, int64_t shard) {
  Shard own = forms.parts.layout.getShard(shard);
  SliceLoops loops(forms.parts, own);
  ScalarType type = forms.parts.type;
  int64_t ranges = own.padded[0], slice = own.size() / ranges;
  int64_t width =
      llvm::alignTo(own.extents[3], forms.result.layout.dims.back().pad);

  // Swapped parts are mixed as they lie, and only their sum is transposed.
  Scratch scratch;
  Walk result{type, {0}, loops.getRowStrides(width, 1)};
  Walk mixed = loops.rows.swapped
                   ? Walk{type, scratch.take(type, slice), loops.partStrides}
                   : result;
  Mixer mixer(kernels, merging, loops, type, scratch);
  Calls calls = ranges == 2 ? std::move(mixer).mixTwo(mixed)
                            : std::move(mixer).mixMany(ranges, mixed);
  if (loops.rows.swapped)
    kernels.getCompiler().appendCalls(
        kernels.getCompiler().getCopy(type),
        {.extents = loops.extents,
         .outputs = {result},
         .inputs = {mixed},
         .mayConstrainBanks = isEasyToPlace(slice * getByteSize(type))},
        calls);
  return calls;
}
