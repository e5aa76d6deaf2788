//===- Attention.cpp - The forms of attention that streams its keys -------===//
//
// Between rounds, keys and values are stored once, in the order in which they
// will be used. Values are transposed and cast there, so they travel as FP8.
//
//===----------------------------------------------------------------------===//

#include "tile/Planner/Attention.h"

#include "tile/Planner/Layouts.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;
using llvm::divideCeilSigned;

enum Operand { kQueries, kKeys, kValues, kFirstMask };

/// Rows of so many elements start on whole words, in every type.
static constexpr int64_t kRowUnit = 4;

static Partition keepWhole(int64_t extent, int64_t pad = 1) {
  return {{extent}, {0}, pad};
}

static Form makeForm(Layout layout, ScalarType type) {
  layout.zeroPadding &= layout.hasPadding();
  return {std::move(layout), type};
}

/// Row-major, beside the scores that it serves.
static Form getMaskForm(const Attention::Mask &mask, ArrayRef<Partition> scores,
                        int64_t rowUnit) {
  Layout layout;
  for (auto [extent, dim] : llvm::zip_equal(mask.shape, scores)) {
    layout.dims.push_back(extent == 1 ? keepWhole(1) : dim);
    if (extent == 1)
      addReplicas(layout, dim.tiles);
  }
  // Rows of padding are scored like any others, and must not overflow.
  layout.dims.back().pad = 1;
  layout.zeroPadding = layout.hasPadding();
  if (layout.getShape().back() != 1)
    layout.dims.back().pad = rowUnit;
  return {layout, mask.type};
}

RoundForms RoundForms::get(const Attention &attention, const Partition &batch,
                           Partition queries, const Partition &keys,
                           bool swapped) {
  // The first operand of each product is in left order and the second in weight
  // order, or the other way round.
  auto getOrder = [&](bool isFirst, int grain) {
    return isFirst == swapped ? StorageOrder::weight(grain, swapped)
                              : StorageOrder::left(grain, swapped);
  };
  auto makeOperand = [&](const Partition &rows, const Partition &columns,
                         bool isFirst, ScalarType type, ArrayRef<int> sharers) {
    Layout layout{.dims = {batch, rows, columns}, .replicas = sharers};
    return makeForm(withOrder(layout, getOrder(isFirst, getGrain(type)),
                              /*zeroPadding=*/true),
                    type);
  };
  Partition depth = keepWhole(attention.depth),
            columns = keepWhole(attention.columns);
  RoundForms forms;
  forms.operands = {
      makeOperand(queries, depth, true, ScalarType::F16, keys.tiles),
      makeOperand(depth, keys, false, ScalarType::F16, queries.tiles),
      makeOperand(keys, columns, false, attention.weightType, queries.tiles)};

  queries.pad = swapped ? kPanelColumns : 1;
  for (const Attention::Mask &mask : attention.masks)
    forms.operands.push_back(getMaskForm(
        mask, {batch, queries, keys},
        attention.readsMask ? getGrain(attention.weightType) : kRowUnit));
  Partition ranges{std::vector<int64_t>(keys.size(), 1), keys.tiles};
  forms.parts = {withOrder({.dims = {ranges, batch, queries, columns}},
                           StorageOrder::left(kPanelColumns, swapped)),
                 attention.sumType};
  forms.statistics = getStatisticsOf(forms.parts);
  return forms;
}

Form planner::getStatisticsOf(const Form &parts) {
  ArrayRef<Partition> dims = parts.layout.dims;
  return {{.dims = {dims[0], keepWhole(2), dims[1], dims[2]},
           .replicas = dims[3].tiles},
          ScalarType::F32};
}

MergeForms MergeForms::get(const Form &parts) {
  ArrayRef<Partition> dims = parts.layout.dims;
  Layout result{.dims = {dims[1], dims[2], dims[3]}};
  result.dims.back().pad = std::max(dims[3].pad, kRowUnit);
  if (!parts.layout.order.transposed)
    result.order = parts.layout.order;
  return {parts, getStatisticsOf(parts), {result, parts.type}};
}

int64_t planner::getKeyUnit(const Attention &attention, const Grid &grid) {
  // Slices of a stock move in long runs only if they start on a whole grain.
  return grid.inner > 1 ? getGrain(attention.weightType) : kPanelColumns;
}

StreamingPlan::StreamingPlan(const Attention &attention, const Grid &grid,
                             int numTiles)
    : attention(attention), grid(grid),
      blockStride(grid.rowsFirst ? 1 : grid.columns),
      rangeStride(grid.rowsFirst ? grid.rows : 1) {
  int tiles = grid.rows * grid.columns;
  int64_t matrices = divideCeilSigned(attention.batch, numTiles / tiles);
  batch = Partition::deal(
      attention.batch, divideCeilSigned(attention.batch, matrices), 1, tiles);
  queries = Partition::deal(attention.queries, grid.rows,
                            grid.swapped ? kPanelColumns : 1, blockStride);
  rounds =
      Partition::deal(attention.keys, grid.inner, getKeyUnit(attention, grid));
}

int64_t StreamingPlan::getFirstKey(int64_t round) const {
  return llvm::sum_of(ArrayRef(rounds.extents).take_front(round));
}

RoundForms StreamingPlan::getRound(int64_t round) const {
  RoundForms forms =
      RoundForms::get(attention, batch, queries,
                      Partition::deal(rounds.extents[round], grid.columns,
                                      getKeyUnit(attention, grid), rangeStride),
                      grid.swapped);
  // A tile without queries listens too, so that its partner receives in pairs.
  for (Operand operand : {kKeys, kValues})
    forms.operands[operand].layout.replicas =
        getStridedTiles(grid.rows, blockStride);
  return forms;
}

MergeForms StreamingPlan::getMerge() const {
  // Up to this size, a slice arrives sooner than a tile can copy it.
  constexpr int64_t kShortSliceBytes = 2048;

  // The owners are the tiles that computed a block, or else those of the next.
  // They cut along the kernel's rows, which leaves long runs.
  Form parts = getRound(0).parts;
  MutableArrayRef<Partition> dims = parts.layout.dims;
  if (grid.columns > 1 && parts.getBytes() <= kShortSliceBytes * grid.columns)
    std::ranges::rotate(dims[2].tiles, dims[2].tiles.begin() + 1);
  dims[0] = keepWhole(grid.columns);
  if (grid.swapped)
    dims[3] =
        Partition::deal(attention.columns, grid.columns, kRowUnit, rangeStride);
  else
    dims[2] = scatter(dims[2], grid.columns, rangeStride);
  return MergeForms::get(parts);
}

/// Deals all keys, which lie along `dim`, to the tiles of each grid.
Layout StreamingPlan::getStockOfKeys(Layout used, int dim) const {
  int64_t pad = used.dims[dim].pad;
  used.replicas = {0};
  used.dims[dim] = Partition::deal(attention.keys, grid.rows * grid.columns,
                                   getKeyUnit(attention, grid), 1);
  used.dims[dim].pad = pad;
  return used;
}

/// Into how many parts to cut the `keys` units of a matrix of values, if the
/// other `tiles` cut its `columns` units. Whole rows travel in longer runs, so
/// they are cut only for a good gain.
static int64_t countKeyParts(int64_t keys, int64_t columns, int64_t tiles) {
  auto getSize = [&](int64_t parts) {
    return divideCeilSigned(keys, parts) *
           divideCeilSigned(columns, tiles / parts);
  };
  int64_t best = std::min(keys, tiles);
  for (int64_t parts = best; parts > 0; --parts)
    if (getSize(parts) < 0.8 * getSize(best))
      best = parts;
  return best;
}

SmallVector<Form, 4> StreamingPlan::getStock() const {
  SmallVector<Form, 4> stock = getRound(0).operands;
  for (auto [operand, form] : llvm::enumerate(stock)) {
    Layout &layout = form.layout;
    if (operand == kValues && getNumRounds() == 1) {
      // Whole blocks, which can be transposed where they lie.
      Partition &keys = layout.dims[1], &columns = layout.dims[2];
      int64_t parts = countKeyParts(
          divideCeilSigned(keys.extents.front(), keys.pad),
          divideCeilSigned(attention.columns, std::max(columns.pad, kRowUnit)),
          grid.rows);
      keys = scatter(keys, parts, blockStride);
      int64_t pad = columns.pad;
      columns = Partition::deal(attention.columns, grid.rows / parts,
                                std::max(pad, kRowUnit), parts * blockStride);
      columns.pad = pad;
      layout.replicas = {0};
    } else if (!getSlice(operand, 0)) {
      layout.spread = layout.replicas.size() > 1;
    } else if (operand < kFirstMask) {
      layout = getStockOfKeys(layout, operand == kKeys ? 2 : 1);
    } else {
      layout = getRowLayout(attention.masks[operand - kFirstMask].shape,
                            batch.size() * grid.rows * grid.columns);
      layout.dims.back().pad = kRowUnit;
    }
    layout.zeroPadding &= layout.hasPadding();
  }
  return stock;
}

Form StreamingPlan::getPlainValues() const {
  Layout layout = withOrder(getStock()[kValues].layout, {});
  layout.dims.back().pad = kRowUnit;
  return {layout, ScalarType::F16};
}

std::optional<View> StreamingPlan::getSlice(int operand, int64_t round) const {
  if (getNumRounds() == 1 || operand == kQueries)
    return std::nullopt;
  Shape shape = operand == kKeys
                    ? Shape{attention.batch, attention.depth, attention.keys}
                : operand == kValues
                    ? Shape{attention.batch, attention.keys, attention.columns}
                    : attention.masks[operand - kFirstMask].shape;
  int dim = operand == kValues ? 1 : 2;
  if (shape[dim] == 1)
    return std::nullopt;
  View view(shape);
  Index origin(shape.size(), 0);
  origin[dim] = getFirstKey(round);
  shape[dim] = rounds.extents[round];
  return view.slice(origin, shape);
}
