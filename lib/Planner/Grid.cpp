//===- Grid.cpp - How a matrix product is dealt to the tiles --------------===//

#include "tile/Planner/Grid.h"

#include "tile/Planner/Layouts.h"
#include "tile/Planner/LocalCopies.h"
#include "tile/Support/Error.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;

static constexpr std::pair<llvm::StringLiteral, bool Grid::*> kVariants[] = {
    {"+rows-first", &Grid::rowsFirst}, {"+swapped", &Grid::swapped},
    {"+packed", &Grid::packed},        {"+streamed", &Grid::streamed},
    {"+abreast", &Grid::abreast},      {"+zipped", &Grid::zipped}};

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
  return text;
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
  auto makeForm = [&](const Partition &first, const Partition &second,
                      bool weightOrder, int depth, ScalarType element) {
    Form form{{}, element};
    form.layout.dims.assign(batch.begin(), batch.end());
    form.layout.dims.append({first, second});
    form.layout.order = weightOrder ? StorageOrder::weight(depth, swapped)
                                    : StorageOrder::left(depth, swapped);
    form.layout.zeroPadding = form.layout.hasPadding();
    return form;
  };
  ProductForms forms{makeForm(rows, inner, swapped, grain, type),
                     makeForm(inner, columns, !swapped, grain, type),
                     makeForm(rows, columns, packed, kPanelColumns, sumType)};
  forms.lhs.layout.replicas = columns.tiles;
  forms.rhs.layout.replicas = rows.tiles;
  forms.parts.layout.dims.insert(
      forms.parts.layout.dims.begin(),
      {std::vector<int64_t>(inner.size(), 1), inner.tiles});
  return forms;
}

ProductForms ProductForms::get(const Form &lhs, const Form &parts) {
  ArrayRef<Partition> dims = parts.layout.dims;
  const StorageOrder &order = parts.layout.order;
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
  const std::optional<Arrival> &weights =
      grid.swapped ? product.lhs : product.rhs;
  bool staysPut = weights && weights->isParameter &&
                  (grid.swapped ? grid.columns : grid.rows) == 1;
  return !staysPut ||
         (weights->members == 0 && !isCrowded(product.parameterBytes));
}
