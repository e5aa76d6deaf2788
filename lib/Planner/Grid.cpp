//===- Grid.cpp - How a matrix product is dealt to the tiles --------------===//

#include "tile/Planner/Grid.h"

#include "tile/Planner/DotProducts.h"
#include "tile/Planner/Layouts.h"
#include "tile/Planner/LocalCopies.h"
#include "tile/Planner/StepCalls.h"
#include "tile/Support/Error.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;

static constexpr std::pair<llvm::StringLiteral, bool Grid::*> kVariants[] = {
    {"+rows-first", &Grid::rowsFirst},
    {"+swapped", &Grid::swapped},
    {"+packed", &Grid::packed},
    {"+streamed", &Grid::streamed},
    {"+abreast", &Grid::abreast},
    {"+zipped", &Grid::zipped},
    {"+dot", &Grid::dotted}};

llvm::Expected<Grid> Grid::parse(StringRef text) {
  Grid grid;
  StringRef rest = text.trim();
  auto read = [&](StringRef prefix, int64_t &count) {
    return rest.consume_front_insensitive(prefix) &&
           !rest.consumeInteger(10, count) && count >= 1 && count <= kNumTiles;
  };
  bool valid =
      read("", grid.rows) && read("x", grid.columns) && read("x", grid.inner);
  if (valid && rest.starts_with("/"))
    valid = read("/", grid.scatterRows) && read("x", grid.scatterColumns);
  for (size_t before = 0; before != rest.size();) {
    before = rest.size();
    for (auto [name, flag] : kVariants)
      grid.*flag |= rest.consume_front(name);
  }
  if (valid && rest.consume_front("@"))
    valid = !rest.consumeInteger(10, grid.first.emplace()) &&
            *grid.first >= 0 && grid.dotted;
  if (!valid || !rest.empty())
    return makeError("'{0}' is not a grid: expected counts from 1 to {1}, as "
                     "in 4x92x4 or 4x92x4/4x1",
                     text, kNumTiles);
  return grid;
}

std::string Grid::str() const {
  std::string text = llvm::formatv("{0}x{1}x{2}", rows, columns, inner);
  if (scatterRows != 0)
    text += llvm::formatv("/{0}x{1}", scatterRows, scatterColumns);
  for (auto [name, flag] : kVariants)
    if (this->*flag)
      text += name;
  if (first)
    text += llvm::formatv("@{0}", *first);
  return text;
}

/// A form for each matrix of a batch, whose padding is zero.
static Form makeForm(ArrayRef<Partition> batch, const Partition &rows,
                     const Partition &columns, StorageOrder order,
                     ScalarType type) {
  Form form{{.order = order}, type};
  form.layout.dims.assign(batch.begin(), batch.end());
  form.layout.dims.append({rows, columns});
  form.layout.zeroPadding = form.layout.hasPadding();
  return form;
}

/// Copies each operand to the tiles that need it, and gives the sums a slice
/// for each block of the inner dimension.
static ProductForms spreadOverGrid(ProductForms forms) {
  const Partition &inner = forms.lhs.layout.dims.back();
  forms.lhs.layout.replicas = forms.rhs.layout.dims.back().tiles;
  forms.rhs.layout.replicas = forms.lhs.layout.dims.end()[-2].tiles;
  forms.parts.layout.dims.insert(
      forms.parts.layout.dims.begin(),
      {std::vector<int64_t>(inner.size(), 1), inner.tiles});
  return forms;
}

ProductForms ProductForms::get(ArrayRef<Partition> batch, Partition rows,
                               Partition inner, Partition columns,
                               ScalarType type, ScalarType sumType,
                               bool swapped, bool packed) {
  int grain = getGrain(type);
  (swapped ? columns : rows).pad = packed ? kPanelColumns : 1;
  (swapped ? rows : columns).pad = kPanelColumns;
  inner.pad = grain;

  // Zeros in the operands' padding put zeros in the result's.
  auto getOrder = [&](bool weightOrder, int depth) {
    return weightOrder ? StorageOrder::weight(depth, swapped)
                       : StorageOrder::left(depth, swapped);
  };
  return spreadOverGrid(
      {makeForm(batch, rows, inner, getOrder(swapped, grain), type),
       makeForm(batch, inner, columns, getOrder(!swapped, grain), type),
       makeForm(batch, rows, columns, getOrder(packed, kPanelColumns),
                sumType)});
}

ProductForms ProductForms::getDotted(ArrayRef<Partition> batch,
                                     const Partition &rows, Partition inner,
                                     const Partition &columns, ScalarType type,
                                     ScalarType sumType) {
  int64_t lanes = kBufferUnit / getByteSize(type);
  bool isRagged = llvm::any_of(
      inner.extents, [&](int64_t extent) { return extent % lanes != 0; });
  inner.pad = isRagged ? lanes : 1;
  return spreadOverGrid(
      {makeForm(batch, rows, inner, {}, type),
       makeForm(batch, inner, columns, {.transposed = true}, type),
       makeForm(batch, rows, columns, {}, sumType)});
}

ProductForms ProductForms::get(const Form &lhs, const Form &parts) {
  ArrayRef<Partition> dims = parts.layout.dims;
  const StorageOrder &order = parts.layout.order;
  if (order.isRowMajor())
    return getDotted(dims.drop_front().drop_back(2), dims.end()[-2],
                     lhs.layout.dims.back(), dims.back(), lhs.type, parts.type);
  return get(dims.drop_front().drop_back(2), dims.end()[-2],
             lhs.layout.dims.back(), dims.back(), lhs.type, parts.type,
             order.transposed, order.kind == StorageOrder::Kind::Weight);
}

/// The grain of a streamed operand in `order`, as a Gemm takes it.
static int64_t getLeftGrain(StorageOrder order, int64_t inner) {
  return order.kind == StorageOrder::Kind::Left ? order.grain : inner;
}

SmallVector<StorageOrder, 2>
ProductForms::getOtherOrders(const KernelLibrary &library) const {
  if (isDotted())
    return {};
  auto getLargest = [](const Partition &dim) -> int64_t {
    return llvm::alignTo(*llvm::max_element(dim.extents), dim.pad);
  };
  Gemm gemm{.type = lhs.type,
            .rows = getLargest(parts.layout.dims.end()[isSwapped() ? -1 : -2]),
            .inner = getLargest(lhs.layout.dims.back()),
            .columns = kPanelColumns,
            .sumType = parts.type};
  SmallVector<StorageOrder, 2> orders;
  for (StorageOrder order : {StorageOrder::left(kPanelColumns, isSwapped()),
                             StorageOrder{.transposed = isSwapped()}}) {
    gemm.leftGrain = getLeftGrain(order, gemm.inner);
    // The padding is the usual order's.
    if (gemm.leftGrain != getGrain(gemm.type) &&
        getGrain(gemm.type) % order.grain == 0 && library.hasKernel(gemm))
      orders.push_back(order);
  }
  return orders;
}

void ProductForms::keepRowsWhole(const KernelLibrary &library) {
  Partition &columns = parts.layout.dims.back();
  int width = columns.extents.front();
  if (parts.layout.order == StorageOrder::left(kPanelColumns) &&
      width % kPanelColumns == 0 && llvm::all_equal(columns.extents) &&
      library.hasKernel({.type = lhs.type,
                         .rows = kNumWorkers,
                         .inner = getGrain(lhs.type),
                         .columns = width,
                         .sumType = parts.type,
                         .hasWholeRows = true})) {
    columns.pad = width;
    parts.layout.order = StorageOrder::left(width);
  }
}

bool ProductForms::takesBias() const {
  return parts.type == ScalarType::F16 &&
         parts.layout.order == StorageOrder::left(kPanelColumns);
}

Calls ProductForms::getCalls(KernelLibrary &library, int64_t shard,
                             Options options) const {
  Shard own = parts.layout.getShard(shard);
  const StorageOrder &order = parts.layout.order;
  const Partition &blocks = lhs.layout.dims.back();
  int64_t inner = llvm::alignTo(blocks.extents[own.origin.front()], blocks.pad);
  if (isDotted())
    return planner::getCalls(
        library, getDotSweep(library, lhs.type, parts.type, own, inner));
  int64_t rows = own.padded.end()[-2], columns = own.padded.back();
  bool packed = order.kind == StorageOrder::Kind::Weight;

  Calls calls;
  int64_t bytes = getByteSize(lhs.type);
  for (int64_t matrix = 0; matrix < own.size() / (rows * columns); ++matrix) {
    Gemm gemm{.type = lhs.type,
              .rows = rows,
              .inner = inner,
              .columns = columns,
              .result = {packed ? kScratchBuffer : 0,
                         matrix * rows * columns * getByteSize(parts.type)},
              .left = {1, matrix * rows * inner * bytes},
              .weights = {2, matrix * inner * columns * bytes},
              .interleaved = options.interleaved,
              .fp8Scale = options.fp8Scale,
              .sumType = parts.type};
    gemm.leftGrain =
        getLeftGrain((isSwapped() ? rhs : lhs).layout.order, inner);
    gemm.hasWholeRows = order.grain != kPanelColumns;
    if (options.hasBias && own.origin.front() == 0)
      gemm.bias = {3};
    if (isSwapped()) {
      std::swap(gemm.rows, gemm.columns);
      std::swap(gemm.left, gemm.weights);
    }
    library.appendCalls(gemm, calls);
  }
  if (packed) {
    auto computed = StorageOrder::left(kPanelColumns, order.transposed);
    appendLocalCopies(library, {getReordering(own.padded, computed, order)},
                      parts.type, kScratchBuffer, 0, calls);
  }
  return calls;
}

bool planner::isInterleaved(const Product &product, const Grid &grid) {
  if (grid.dotted)
    return false;
  const std::optional<Arrival> &weights =
      grid.swapped ? product.lhs : product.rhs;
  bool staysPut = weights && weights->isParameter &&
                  (grid.swapped ? grid.columns : grid.rows) == 1;
  return !staysPut ||
         (weights->members == 0 && !isCrowded(product.parameterBytes));
}
