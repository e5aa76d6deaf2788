//===- MergeKernels.cpp - Joins the results of several ranges -------------===//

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
        rows(loops.numRows), slice(getNumElements(loops.extents)),
        isDivided(merging.isDivided) {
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
  bool isDivided;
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
      factor{F32, scratch.take(F32, spacing), {1, 0}},
      masses{F32, scratch.take(F32, spacing * ranges), {1, spacing}},
      ownTop = walkStatistic(0, {1, 2 * rows}),
      ownSum = walkStatistic(1, {1, 2 * rows});
  Place shares = scratch.take(type, spacing * ranges);
  run("top_of_ranges", {.extents = {rows, ranges},
                        .numReductions = 1,
                        .outputs = {top},
                        .inputs = {ownTop}});
  Nest weighing{.extents = {rows, ranges},
                .numReductions = 1,
                .outputs = {masses, factor},
                .inputs = {ownTop, ownSum, top},
                .scalars = {tiny}};
  if (!isDivided)
    weighing.scalars.push_back(most);
  run(isDivided ? "mass_divided" : "mass", weighing);
  // Nothing reads the shares of the rows that only fill a vector.
  run(getTypedName("share", type), {.extents = {spacing, ranges},
                                    .outputs = {{type, shares, {1, spacing}}},
                                    .inputs = {masses, factor}});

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
  bool isFinal = merging.isFinal(ranges), swapped = loops.rows.swapped;
  Walk result{
      type, {0}, swapped ? loops.getRowStrides(width, 1) : loops.partStrides};
  Walk mixed{type,
             isFinal   ? Place{1}
             : swapped ? scratch.take(type, slice)
                       : result.place,
             loops.partStrides};
  Mixer mixer(kernels, merging, loops, type, scratch);
  Calls calls = isFinal       ? Calls()
                : ranges == 2 ? std::move(mixer).mixTwo(mixed)
                              : std::move(mixer).mixMany(ranges, mixed);
  if (isFinal || swapped)
    kernels.getCompiler().appendCalls(
        kernels.getCompiler().getCopy(type),
        {.extents = loops.extents,
         .outputs = {result},
         .inputs = {mixed},
         .mayConstrainBanks = isEasyToPlace(slice * getByteSize(type))},
        calls);
  return calls;
}
