//===- GenericModels.cpp - Plans map, reduce and gather -------------------===//

#include "Models.h"

#include "tile/Dialect/Mid/IR/ScalarBodies.h"
#include "tile/Planner/Movement.h"
#include "tile/Target/GenericKernel.h"

#include "llvm/ADT/TypeSwitch.h"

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

namespace {
/// Builds the generic kernel's call for one shard of a map's or reduce's
/// result.
class CallWriter {
public:
  CallWriter(Operation *op, const Signature &signature, const Shard &shard);
  Call write() &&;

private:
  Index getStrides(const Layout &operand) const;
  ScalarValue getIndex(int dim);

  Operation *op;
  const Signature &signature;
  const Shard &shard;
  /// The result's loops, and then one for each reduced dimension.
  SmallVector<StorageLoop, 6> loops;
  GenericKernel kernel;
  Call call;
};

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

  static Calls getCalls(Operation *op, const Signature &signature,
                        const Shard &shard) {
    return {CallWriter(op, signature, shard).write()};
  }
};
} // namespace

CallWriter::CallWriter(Operation *op, const Signature &signature,
                       const Shard &shard)
    : op(op), signature(signature), shard(shard), loops(shard.loops) {
  for (const StorageLoop &loop : loops)
    kernel.parallel.push_back(loop.count);
  kernel.reduction = Shape(getReducedExtents(op));
  int dim = shard.origin.size() - kernel.reduction.size();
  for (int64_t extent : kernel.reduction)
    loops.push_back({dim++, 1, extent, 0});
}

Index CallWriter::getStrides(const Layout &operand) const {
  // Only an operand that is stored just like the result keeps its panels.
  if (!operand.order.isRowMajor())
    return llvm::map_to_vector<6>(loops, std::mem_fn(&StorageLoop::stride));

  Shape shape = operand.getShape();
  Index perElement(shape.size(), 0);
  size_t kept = shape.size() - kernel.reduction.size();
  int64_t stride = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    perElement[dim] = shape[dim] == 1 ? 0 : stride;
    stride *= llvm::alignTo(
        dim < kept ? std::min(shard.extents[dim], shape[dim]) : shape[dim],
        operand.dims[dim].pad);
  }
  return llvm::map_to_vector<6>(loops, [&](const StorageLoop &loop) {
    return loop.step * perElement[loop.dim];
  });
}

ScalarValue CallWriter::getIndex(int dim) {
  constexpr ScalarType kI32 = ScalarType::I32;
  ScalarBody &body = kernel.body;
  // With the origin in a register, shards of one shape share their kernel.
  ScalarValue index;
  if (signature.results[0].layout.dims[dim].size() > 1 &&
      call.operands.size() + call.scalars.size() < kMaxKernelRegisters) {
    index = body.scalar(kernel.numScalars++);
    call.scalars.push_back(shard.origin[dim]);
  } else {
    index = body.constantInt(kI32, shard.origin[dim]);
  }
  for (auto [number, loop] : llvm::enumerate(loops)) {
    if (loop.dim != dim)
      continue;
    ScalarValue term = body.loopIndex(number);
    if (loop.step != 1)
      term = body.apply(ScalarOp::MulI, kI32,
                        {term, body.constantInt(kI32, loop.step)});
    index = body.apply(ScalarOp::AddI, kI32, {index, term});
  }
  return index;
}

Call CallWriter::write() && {
  kernel.operands.push_back(
      {signature.results[0].type,
       llvm::map_to_vector<6>(loops, std::mem_fn(&StorageLoop::stride))});
  for (const Form &operand : signature.operands)
    kernel.operands.push_back({operand.type, getStrides(operand.layout)});
  for (int buffer = 0; buffer < int(kernel.operands.size()); ++buffer)
    call.operands.push_back({buffer});
  translateBody(
      op, kernel.body,
      [&](int operand) {
        return kernel.body.load(signature.operands[operand].type, operand + 1);
      },
      [&](int dim) { return getIndex(dim); });
  call.kernel = Kernel::generic(kernel);
  return std::move(call);
}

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

namespace {
struct PartialGatherRule {
  static std::optional<Signature> derive(PartialGatherOp op,
                                         const Layout &parts, const Choice &) {
    return getGatherSignature(getLayout(op.getTable().getType()).dims[0],
                              parts.dims[1], parts.dims[2],
                              getScalarTypeOf(op.getTable()));
  }

  static Calls getCalls(Operation *, const Signature &signature,
                        const Shard &shard) {
    using enum ScalarType;
    const Form &table = signature.operands[0];
    ArrayRef<int64_t> blocks = table.layout.dims[0].extents;
    int64_t block = shard.origin[0], width = shard.padded[2];
    GenericKernel kernel{{shard.padded[1], width}};
    kernel.operands = {{table.type, {width, 1}},
                       {table.type, {0, 1}, 0, blocks[block] * width},
                       {I32, {1, 0}}};
    kernel.numScalars = 1;

    // In 64 bits, no index can wrap around into the block.
    ScalarBody &body = kernel.body;
    ScalarValue entry = body.apply(
        ScalarOp::ExtSI, I64,
        {body.apply(ScalarOp::SubI, I32, {body.load(I32, 2), body.scalar(0)})});
    body.result = body.gather(
        table.type, 1,
        body.apply(ScalarOp::MulI, I64, {entry, body.constantInt(I64, width)}));
    return {{Kernel::generic(kernel),
             {{0}, {1}, {2}},
             {uint32_t(llvm::sum_of(blocks.take_front(block)))}}};
  }
};

struct GatherModel : Plannable::ExternalModel<GatherModel, GatherOp> {
  /// Columns are cut first, since that needs neither copies nor sums. The other
  /// tiles go to blocks of the table and of the indices, in varying shares.
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    constexpr int64_t kColumnUnit = 8;
    auto gather = cast<GatherOp>(op);
    Router &router = context.router;
    ArrayRef<int64_t> table = getShapeOf(gather.getTable());
    Partition columns =
        Partition::deal(table[1], router.getNumTiles(), kColumnUnit, 1);
    columns.pad = table[1] > 1 ? kColumnUnit : 1;

    std::vector<Candidate> candidates;
    int64_t groups = router.getNumTiles() / columns.size();
    for (int64_t blocks = std::min(groups, table[0]); blocks > 0; blocks /= 2) {
      Partition entries = Partition::deal(table[0], blocks, 1, columns.size());
      Partition rows =
          Partition::deal(gather.getType().getDimSize(0), groups / blocks, 1,
                          blocks * columns.size());
      Signature signature = getGatherSignature(
          entries, rows, columns, getScalarTypeOf(gather.getTable()));
      Calls calls = PartialGatherRule::getCalls(
          op, signature, signature.results[0].layout.getShard(0));
      Candidate *candidate = addCandidate(signature, calls, router, candidates);
      const Form *parts = candidate->results[0];
      Layout owners{.dims = {scatter(rows, blocks, columns.size()), columns}};
      candidate->intermediates = {parts};
      candidate->results = {router.getForms().get(owners, parts->type)};
      candidate->cost += ReduceScatter(*parts, owners, 0, 1).estimate();
      candidate->bytes += blocks * candidate->results[0]->getBytes();
    }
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
