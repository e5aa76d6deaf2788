//===- GenericModels.cpp - Plans map, reduce and gather -------------------===//

#include "Computations.h"
#include "Models.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Planner/ReduceScatter.h"
#include "tile/Planner/StepCalls.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

//===----------------------------------------------------------------------===//
// Map and reduce
//===----------------------------------------------------------------------===//

/// The extents of the trailing dimensions that `op` reduces.
static ArrayRef<int64_t> getReducedExtents(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce ? reduce.getExtents() : ArrayRef<int64_t>();
}

/// Rows of narrow elements start on words, so that the exchange can move them.
static Layout padRows(Layout layout, ScalarType narrowest) {
  if (!layout.order.isRowMajor() || layout.dims.empty() ||
      layout.getShape().back() == 1)
    return layout;
  return toRowMajor(layout, std::max(1, 4 / getByteSize(narrowest)));
}

/// The loops over one shard of the result of a map or a reduce.
static Nest getNest(Operation *op, const Signature &signature, Shard shard) {
  ArrayRef<int64_t> reduced = getReducedExtents(op);
  Walk result = walkShard(getAccessType(signature.results[0].type), 0, shard);
  int kept = shard.origin.size() - reduced.size();
  for (auto [dim, extent] : llvm::enumerate(reduced)) {
    shard.loops.push_back({kept + int(dim), 1, extent, 0});
    shard.extents[kept + dim] = extent;
    result.strides.push_back(0);
  }

  Nest nest{.extents = getExtents(shard),
            .numReductions = int(reduced.size()),
            .outputs = {result}};
  for (auto [number, operand] : llvm::enumerate(signature.operands)) {
    const Layout &layout = operand.layout;
    ScalarType type = getAccessType(operand.type);
    Shape stored = layout.getShape();
    for (auto [extent, own, dim] :
         llvm::zip(stored, shard.extents, layout.dims))
      extent = llvm::alignTo(std::min(extent, own), dim.pad);
    // Only an operand that is stored just like the result keeps its panels.
    nest.inputs.push_back(layout.order.isRowMajor()
                              ? walkBox(type, number + 1, shard, stored)
                              : walkShard(type, number + 1, shard));
  }
  for (int dim : getIndexedDims(op))
    nest.counters.push_back(
        {shard.origin[dim],
         llvm::map_to_vector<6>(shard.loops, [&](const StorageLoop &loop) {
           return loop.dim == dim ? loop.step : 0;
         })});
  return nest;
}

namespace {
struct GenericRule {
  static std::optional<Signature> derive(Operation *op, Layout anchor,
                                         const Choice &choice) {
    if (choice.fp8Scale)
      return std::nullopt;
    ArrayRef<int64_t> reduced = getReducedExtents(op);
    ScalarType type = getScalarTypeOf(op->getResult(0)), narrowest = type;
    for (Value operand : op->getOperands())
      narrowest = std::min(narrowest, getScalarTypeOf(operand),
                           [](ScalarType first, ScalarType second) {
                             return getByteSize(first) < getByteSize(second);
                           });
    anchor.zeroPadding = false;
    anchor = reduced.empty() ? padRows(anchor, narrowest) : toRowMajor(anchor);

    Layout visited = anchor;
    for (auto [dim, extent] :
         llvm::zip(llvm::reverse(visited.dims), llvm::reverse(reduced)))
      dim = Partition::deal(extent, 1);
    visited = padRows(visited, narrowest);
    Signature signature{{{anchor, type}}};
    for (Value operand : op->getOperands())
      signature.operands.push_back(
          {getShapeOf(operand) == ArrayRef<int64_t>(visited.getShape())
               ? visited
               : getBroadcastLayout(visited, getShapeOf(operand),
                                    choice.numTiles),
           getScalarTypeOf(operand)});
    return signature;
  }

  static Sweep getSweep(Operation *op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return kernels.runBody(op, getNest(op, signature, shard));
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// Gather
//===----------------------------------------------------------------------===//

/// parts <- table, indices, given how the table's rows, the indices and the
/// columns are cut.
static Signature getGatherSignature(const Partition &entries,
                                    const Partition &rows,
                                    const Partition &columns, ScalarType type) {
  Layout table{.dims = {entries, columns}, .replicas = rows.tiles};
  Layout indices{.dims = {rows, Partition::deal(1, 1)},
                 .replicas = entries.tiles};
  addReplicas(indices, columns.tiles);
  Partition slices{std::vector<int64_t>(entries.size(), 1), entries.tiles};
  return {{{{.dims = {slices, rows, columns}}, type}},
          {{table, type}, {indices, ScalarType::I32}}};
}

/// Whether `table` is state or is updated, and so takes its readers' layouts.
static bool liesWhereRead(Value table) {
  Value root = getOrigin(table).root;
  return isa_and_present<LoadOp, UpdateOp>(root.getDefiningOp()) ||
         (!isHostValue(root) &&
          llvm::any_of(root.getUsers(), llvm::IsaPred<UpdateOp>));
}

/// Cuts the rows of the table into at most so many `blocks`. If the card holds
/// it as a batch of matrices, as it does a cache, the blocks are boxes there
/// too.
static Partition dealEntries(GatherOp op, int64_t blocks, int tileStride) {
  ArrayRef<int64_t> table = getShapeOf(op.getTable());
  auto [root, view] = getOrigin(op.getTable());
  ArrayRef<int64_t> held = view.getSourceShape();
  if (isHostValue(root) || rearranges(view) || held.size() != 3 ||
      held[2] % table[1] != 0)
    return Partition::deal(table[0], blocks, 1, tileStride);
  int64_t perMatrix = table[0] / held[0];
  if (blocks < held[0])
    return Partition::deal(table[0], blocks, perMatrix, tileStride);
  Partition one = Partition::deal(perMatrix, blocks / held[0],
                                  held[2] / table[1]),
            all;
  for (int64_t matrix = 0; matrix < held[0]; ++matrix)
    llvm::append_range(all.extents, one.extents);
  all.tiles = getStridedTiles(all.size(), tileStride);
  return all;
}

namespace {
struct PartialGatherRule {
  static std::optional<Signature> derive(PartialGatherOp op,
                                         const Layout &parts, const Choice &) {
    return getGatherSignature(getLayout(op.getTable().getType()).dims[0],
                              parts.dims[1], parts.dims[2],
                              getScalarTypeOf(op.getTable()));
  }

  static Calls getCalls(Operation *, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    const Form &table = signature.operands[0];
    ArrayRef<int64_t> blocks = table.layout.dims[0].extents;
    int64_t block = shard.origin[0];
    return kernels.gather(table.type, getRows(shard),
                          llvm::sum_of(blocks.take_front(block)),
                          blocks[block]);
  }
};

struct GatherModel : Plannable::ExternalModel<GatherModel, GatherOp> {
  static void add(GatherOp op, const Partition &entries, const Partition &rows,
                  const Partition &columns, const PlanningContext &context,
                  std::vector<Candidate> &candidates) {
    Router &router = context.router;
    Signature signature = getGatherSignature(entries, rows, columns,
                                             getScalarTypeOf(op.getTable()));
    Calls calls =
        PartialGatherRule::getCalls(op, context.kernels, signature,
                                    signature.results[0].layout.getShard(0));
    Candidate *candidate = addCandidate(signature, calls, router, candidates);
    if (!candidate)
      return;
    const Form *parts = candidate->results[0];
    Layout owners{.dims = {scatter(rows, entries.size(),
                                   entries.tiles[entries.size() > 1]),
                           columns}};
    candidate->intermediates = {parts};
    candidate->results = {router.getForms().get(owners, parts->type)};
    candidate->cost += ReduceScatter(router.getLibrary(), *parts, owners, 0, 1,
                                     /*isDisjoint=*/true)
                           .estimate();
    candidate->bytes += entries.size() * candidate->results[0]->getBytes();
  }

  /// Columns are cut first, since that needs neither copies nor sums. The other
  /// tiles go to blocks of the table and of the indices, in varying shares.
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    constexpr int64_t kWideStrip = 32, kMostMessages = 1024;

    auto gather = cast<GatherOp>(op);
    int numTiles = context.router.getNumTiles();
    ArrayRef<int64_t> table = getShapeOf(gather.getTable());
    int64_t count = gather.getType().getDimSize(0);

    std::vector<Candidate> candidates;
    // The host writes narrow strips as quickly as wide ones.
    bool travels = !context.arrivals[0] && !liesWhereRead(gather.getTable());
    SmallVector<int64_t, 4> units = {8, 4, 2};
    bool hasWideStrips = travels && table[1] >= kWideStrip;
    if (hasWideStrips)
      units.push_back(kWideStrip);
    // Wider blocks take longer, but their number may divide the tiles better.
    if (!travels && context.parameterBytes > 3 * getAvailableBytes() / 4)
      units.append({16, 32, 64});
    for (int64_t unit : units) {
      // The exchange moves whole words.
      if (unit * getByteSize(getScalarTypeOf(gather.getTable())) < 4)
        continue;
      Partition columns = Partition::deal(table[1], numTiles, unit, 1);
      columns.pad = table[1] > 1 ? unit : 1;
      int64_t groups = numTiles / columns.size();
      // Each row of a narrow strip would arrive as a message of its own, whose
      // instructions take more memory than so fine a cut can save.
      int64_t fewest = unit < kWideStrip && hasWideStrips
                           ? llvm::divideCeilSigned(table[0], kMostMessages)
                           : 1;
      for (int64_t blocks = std::min(groups, table[0]); blocks >= fewest;
           blocks /= 2)
        add(gather, dealEntries(gather, blocks, columns.size()),
            Partition::deal(count, groups / blocks, 1, blocks * columns.size()),
            columns, context, candidates);
    }
    // A table that others read too may lie in strips.
    if (std::optional<Layout> strips = getStripLayout(table, numTiles);
        strips && travels)
      add(gather, strips->dims[0], Partition::deal(count, 1), strips->dims[1],
          context, candidates);
    return candidates;
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &builder,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    MLIRContext *context = op->getContext();
    Value parts = PartialGatherOp::create(
        builder, op->getLoc(), getType(context, *candidate.intermediates[0]),
        operands[0], operands[1]);
    return {ReduceScatterOp::create(
        builder, op->getLoc(), getType(context, *candidate.results[0]), parts)};
  }
};
} // namespace

void mid::attachGenericModels(MLIRContext &context) {
  attachRule<MapOp, GenericRule>(context);
  attachRule<ReduceOp, GenericRule>(context);
  GatherOp::attachInterface<GatherModel>(context);
  PartialGatherOp::attachInterface<
      TileLocalModel<PartialGatherOp, PartialGatherRule>>(context);
}
