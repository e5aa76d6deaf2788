//===- Grid.h - How a matrix product is dealt to the tiles ------*- C++ -*-===//

#ifndef TILE_PLANNER_GRID_H
#define TILE_PLANNER_GRID_H

#include "tile/Planner/Graph.h"
#include "tile/Planner/KernelLibrary.h"

namespace tile::planner {

class Router;

/// Counts of partitions, one tile for each combination of the first three. A
/// batch of products gets as many such grids as the tiles allow.
struct Grid {
  int64_t rows = 1, columns = 1, inner = 1;
  /// The factor pair: how the tiles that share a block of the result cut it up
  /// to add their partial sums. Zero leaves it open.
  int64_t scatterRows = 0, scatterColumns = 0;
  /// Adjacent tiles share the second operand instead of the first.
  bool rowsFirst = false;
  /// The operands swap roles in the kernel, and the result is transposed.
  bool swapped = false;
  /// A copy turns the kernel's result into weight order.
  bool packed = false;
  /// The grid is for both products of attention, as Attention.h says.
  bool streamed = false;
  /// The grid is for several products with one first operand. Each has columns
  /// of tiles to itself, or else every tile has a share of each.
  bool abreast = false, zipped = false;
  /// The vector unit takes dot products, as DotProducts.h says.
  bool dotted = false;
  /// The first tile of such a grid, unless that is left open.
  std::optional<int> first;

  bool isJoint() const { return abreast || zipped; }
  int64_t getNumTiles() const { return rows * columns * inner; }

  /// Reads `4x92x4`, then optionally `/4x1` and any of `+rows-first`,
  /// `+swapped`, `+packed`, `+streamed`, `+abreast`, `+zipped` and `+dot`, and
  /// last the first tile, as in `@480`.
  static llvm::Expected<Grid> parse(StringRef text);
  std::string str() const;

  bool operator==(const Grid &) const = default;
};

/// [batch,] rows x inner times [batch,] inner x columns.
struct Product {
  std::optional<int64_t> batch;
  int64_t rows, inner, columns;
  /// The types of the operands, and of the result and all partial sums.
  ScalarType type, sumType = getNarrowestSumType(type);
  /// It decides whether the kernel must check for overflow.
  int fp8Scale = 0;
  /// How each operand arrives, if the host packs it for this product.
  std::optional<Arrival> lhs, rhs;
  /// What the parameters of the whole program take on each tile.
  int64_t parameterBytes = 0;
  /// Whether its readers need whole rows, so that it may pay to add the partial
  /// sums up in a layout of rows.
  bool feedsRows = false;
  /// If it stands for several products with one first operand, their columns.
  SmallVector<int64_t, 0> widths;
};

/// Says why `grid` cannot compute `product` on `numTiles` tiles.
llvm::Error checkGrid(const Product &product, const Grid &grid, int numTiles);

/// The partition counts that shrink the largest shard, and with `addEven` the
/// even ones just above them, which make whole pairs.
SmallVector<int64_t> getUsefulCounts(int64_t units, int numTiles, bool addEven);

/// Whether some grid computes `product` in so many bytes a tile.
bool hasGridWithin(const Product &product, int64_t bytes, int numTiles);

/// Candidates for `product`, named by their grids: the most promising ones,
/// with variety, or those that agree with `pinned`. Each has the partial sums
/// as its intermediate. Those of several products have only a name and members.
std::vector<Candidate> getProductCandidates(const Product &product,
                                            const std::optional<Grid> &pinned,
                                            Router &router);

/// The forms of a product's operands and partial sums.
struct ProductForms {
  Form lhs, rhs, parts;

  /// Makes the forms from the partitions of the dimensions, whose padding it
  /// sets.
  static ProductForms get(ArrayRef<Partition> batch, Partition rows,
                          Partition inner, Partition columns, ScalarType type,
                          ScalarType sumType, bool swapped, bool packed);

  /// The same for a `+dot` grid.
  static ProductForms getDotted(ArrayRef<Partition> batch,
                                const Partition &rows, Partition inner,
                                const Partition &columns, ScalarType type,
                                ScalarType sumType);

  /// The forms that go with a planned first operand and partial sums.
  static ProductForms get(const Form &lhs, const Form &parts);

  bool isDotted() const { return parts.layout.order.isRowMajor(); }
  /// Whether the second operand is the one that the kernel streams.
  bool isSwapped() const { return parts.layout.order.transposed; }
  Form &getStreamed() { return isSwapped() ? rhs : lhs; }
  /// The orders in which the kernel can stream that one, besides the usual.
  SmallVector<StorageOrder, 2>
  getOtherOrders(const KernelLibrary &library) const;
  /// Makes the partial sums lie in whole rows of each shard, if the kernel can.
  /// They then reach owners of rows in fewer messages.
  void keepRowsWhole(const KernelLibrary &library);
  /// Whether the sums can start from a row.
  bool takesBias() const;

  struct Options {
    bool interleaved;
    bool hasBias = false;
    int fp8Scale = 0;
  };
  /// The calls on the tile of one shard of `parts`, with buffers in the order
  /// parts, lhs, rhs, bias.
  Calls getCalls(KernelLibrary &library, int64_t shard, Options options) const;
};

/// Whether the operand that the kernel takes as weights is worth a place in
/// interleaved memory. One that stays where it is used may crowd others out.
bool isInterleaved(const Product &product, const Grid &grid);

} // namespace tile::planner

#endif // TILE_PLANNER_GRID_H
