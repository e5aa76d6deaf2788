//===- Mixing.cpp - Plans the softmax and second product of few queries ---===//
//
// A tile holds a block of the values: a range of keys by a few columns. All
// tiles of a range take its softmax, which is cheaper than a phase. One more
// phase brings the ranges together.
//
//===----------------------------------------------------------------------===//

#include "Models/Models.h"

#include "Attention.h"
#include "Buffers.h"
#include "Computations.h"

#include "tile/Planner/Movement.h"
#include "tile/Support/Error.h"

#include <bit>

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::mid::attention;
using namespace tile::planner;
using enum ScalarType;

/// Keys and columns are dealt in whole vectors.
static constexpr int64_t kKeyUnit = 8, kColumnUnit = 4;
/// The result may be cut as finely as the exchange can move it.
static constexpr int64_t kWordColumns = 2;

namespace {
struct PartialMixRule {
  static Signature getSignature(Partition batch, int64_t queries,
                                const Partition &keys, Partition columns) {
    Partition rows = Partition::deal(queries, 1);
    Partition ranges{std::vector<int64_t>(keys.size(), 1), keys.tiles};
    Layout parts =
        toRowMajor({.dims = {ranges, batch, rows, columns}}, kColumnUnit);
    return {{{parts, F32}, getStatisticsForm(parts)},
            {{{.dims = {batch, rows, keys}, .replicas = columns.tiles}, F32},
             {{.dims = {batch, keys, parts.dims.back()}}, F16}}};
  }

  static std::optional<Signature> derive(PartialMixOp op, const Layout &parts,
                                         const Choice &) {
    Partition keys = getLayout(op.getValues().getType()).dims[1];
    keys.pad = 1;
    return getSignature(parts.dims[1], parts.getShape()[2], keys,
                        parts.dims[3]);
  }

  static Calls getCalls(Operation *, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    enum Buffer { kParts, kStatistics, kScores, kValues };
    int64_t keys =
        signature.operands[1].layout.dims[1].extents[shard.origin[0]];
    int64_t matrices = shard.padded[1], queries = shard.padded[2],
            columns = shard.padded[3], rows = matrices * queries;
    int64_t pitch = llvm::alignTo(keys, kKeyUnit);
    Scratch scratch;
    Walk scores{F32, {kScores}, {keys, 1}},
        tops{F32, scratch.take(F32, rows), {1, 0}},
        weights{F16, scratch.take(F16, rows * pitch), {pitch, 1}};
    auto walkStatistic = [](int which) {
      return Walk{F32, advance({kStatistics}, F32, which), {2, 0}};
    };

    Calls calls;
    auto run = [&](StringRef name, StringRef label, const Nest &nest) {
      kernels.getCompiler().appendCalls(
          kernels.getComputations().get(name, label), nest, calls);
    };
    run("top_of_scores", "softmax_f16",
        {.extents = {rows, keys},
         .numReductions = 1,
         .outputs = {tops, walkStatistic(0)},
         .inputs = {scores}});
    run("weight_of_score", "softmax_f16",
        {.extents = {rows, keys},
         .numReductions = 1,
         .outputs = {weights, walkStatistic(1)},
         .inputs = {scores, tops}});
    run("mix_values", "gemm_mix_f16",
        {.extents = {matrices, queries, columns, keys},
         .numReductions = 1,
         .outputs = {{F32, {kParts}, {queries * columns, columns, 1, 0}}},
         .inputs = {{F16, weights.place, {queries * pitch, pitch, 0, 1}},
                    {F16, {kValues}, {keys * columns, 0, 1, columns}}}});
    return calls;
  }
};

struct FinishMixRule {
  static Signature getSignature(const Layout &owners, int64_t ranges,
                                ScalarType type) {
    Layout result = toRowMajor(owners, kWordColumns), parts = result;
    parts.dims.insert(parts.dims.begin(), Partition::deal(ranges, 1));
    return {{{result, type}}, {{parts, F32}, getStatisticsForm(parts)}};
  }

  static std::optional<Signature> derive(FinishMixOp op, const Layout &owners,
                                         const Choice &) {
    return getSignature(owners, getShapeOf(op.getParts()).front(),
                        getScalarTypeOf(op));
  }

  /// `op` is a mid.finish_mix, or the mid.mix that will become one.
  template <typename Op>
  static Calls getCalls(Op op, OpKernels &kernels, const Signature &signature,
                        const Shard &shard) {
    enum Buffer { kResult, kParts, kStatistics };
    ScalarType type = signature.results[0].type;
    int64_t ranges = signature.operands[0].layout.dims[0].extents[0];
    auto [rows, columns] = getRows(shard);
    Place top{kScratchBuffer};

    Calls calls;
    auto run = [&](StringRef name, const Nest &nest) {
      kernels.getCompiler().appendCalls(
          kernels.getComputations().get(name, "attention_merge"), nest, calls);
    };
    run("top_of_ranges", {.extents = {rows, ranges},
                          .numReductions = 1,
                          .outputs = {{F32, top, {1, 0}}},
                          .inputs = {{F32, {kStatistics}, {2, 2 * rows}}}});
    Index eachRange = {2, 0, 2 * rows};
    // Any sum but zero is 1 or more, which this does not change.
    float tiny = op.getGuarded() ? 0x1p-100F : 0;
    run(getTypedName("mix_ranges", type),
        {.extents = {rows, columns, ranges},
         .numReductions = 1,
         .outputs = {{type, {kResult}, {columns, 1, 0}}},
         .inputs = {{F32, {kParts}, {columns, 1, rows * columns}},
                    {F32, {kStatistics}, eachRange},
                    {F32, advance({kStatistics}, F32, 1), eachRange},
                    {F32, top, {1, 0, 0}}},
         .scalars = {std::bit_cast<uint32_t>(tiny)}});
    return calls;
  }
};
} // namespace

static int64_t countUnits(int64_t extent, int64_t unit) {
  return llvm::divideCeilSigned(extent, unit);
}

/// How the batch is dealt to as many grids as fit.
static Partition dealBatch(MixOp op, const Grid &grid, int numTiles) {
  int64_t batch = op.getType().getDimSize(0);
  return Partition::deal(
      batch,
      countUnits(batch, countUnits(batch, numTiles / grid.getNumTiles())), 1,
      grid.getNumTiles());
}

llvm::Error mid::checkGrid(MixOp op, const Grid &grid, int numTiles) {
  ArrayRef<int64_t> values = getShapeOf(op.getValues());
  Grid plain{.columns = grid.columns,
             .inner = grid.inner,
             .streamed = true,
             .dotted = true,
             .first = grid.first};
  if (grid != plain)
    return makeError("values are mixed on a grid like {0}", plain.str());
  int64_t end = grid.getNumTiles();
  if (end <= numTiles)
    end = grid.first.value_or(0) + end * dealBatch(op, grid, numTiles).size();
  if (end > numTiles)
    return makeError("it needs {0} tiles, and there are {1}", end, numTiles);
  if (int64_t most = countUnits(values[2], kColumnUnit); grid.columns > most)
    return makeError("{0} columns make at most {1} partitions", values[2],
                     most);
  if (int64_t most = countUnits(values[1], kKeyUnit); grid.inner > most)
    return makeError("{0} keys make at most {1} ranges", values[1], most);
  return llvm::Error::success();
}

/// Cuts the result into runs of `unit`s, in the order of its elements.
static Layout getOwners(ArrayRef<int64_t> shape, int64_t unit, int numTiles) {
  int64_t parts = std::clamp<int64_t>(numTiles / (shape[0] * shape[1]), 1,
                                      countUnits(shape[2], unit));
  Layout owners = getRowLayout(shape, numTiles / parts);
  for (Partition &dim : owners.dims)
    for (int &tile : dim.tiles)
      tile *= parts;
  owners.dims.back() = Partition::deal(shape[2], parts, unit, 1);
  return owners;
}

/// Its intermediates are the parts and statistics, and then both as gathered.
static Candidate getCandidate(MixOp op, const Grid &grid, int64_t ownedColumns,
                              const PlanningContext &context) {
  Router &router = context.router;
  int numTiles = router.getNumTiles();
  ArrayRef<int64_t> shape = op.getType().getShape();
  Partition batch = dealBatch(op, grid, numTiles);
  for (int &tile : batch.tiles)
    tile += grid.first.value_or(0);
  Signature partial = PartialMixRule::getSignature(
      batch, shape[1],
      Partition::deal(getShapeOf(op.getValues())[1], grid.inner, kKeyUnit,
                      grid.columns),
      Partition::deal(shape[2], grid.columns, kColumnUnit, 1));
  Signature finish =
      FinishMixRule::getSignature(getOwners(shape, ownedColumns, numTiles),
                                  grid.inner, getScalarTypeOf(op));

  Candidate candidate{.name = grid.str()};
  auto intern = [&](const Form &form) {
    candidate.bytes += form.getBytes();
    return router.getForms().get(form.layout, form.type);
  };
  candidate.operands = llvm::map_to_vector<3>(partial.operands, intern);
  candidate.results = {intern(finish.results[0])};
  for (const Form &form : llvm::concat<Form>(partial.results, finish.operands))
    candidate.intermediates.push_back(intern(form));
  // The weights take half as much as the scores.
  candidate.bytes += partial.operands[0].getBytes() / 2;

  candidate.cost = getCost(
      PartialMixRule::getCalls(op, context.kernels, partial,
                               getLargestShard(partial.results[0].layout)));
  candidate.cost += getCost(FinishMixRule::getCalls(
      op, context.kernels, finish, getLargestShard(finish.results[0].layout)));
  ArrayRef<const Form *> forms = candidate.intermediates;
  candidate.cost += router.getRelayoutCost(forms[0], nullptr, forms[2]);
  // The statistics travel in the same phase.
  Cost statistics = router.getRelayoutCost(forms[1], nullptr, forms[3]);
  statistics.cycles =
      std::max<int64_t>(statistics.cycles - getPhaseCycles(), 0);
  candidate.cost += statistics;
  return candidate;
}

/// Counts of partitions that about double, up to one for each unit.
static SmallVector<int64_t> getDoublingCounts(int64_t units) {
  SmallVector<int64_t> counts;
  for (int64_t each = 1; counts.empty() || counts.back() > 1; each *= 2)
    counts.push_back(countUnits(units, each));
  return counts;
}

namespace {
struct MixModel : Plannable::ExternalModel<MixModel, MixOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    constexpr size_t kMostCandidates = 24;
    auto mix = cast<MixOp>(op);
    std::vector<Candidate> candidates;
    auto add = [&](Grid grid) {
      // Small ops and the keys start at the first tile. Values on the last ones
      // can be updated in the meantime.
      int numTiles = context.router.getNumTiles();
      if (!grid.first)
        grid.first = llvm::alignDown(
            numTiles -
                grid.getNumTiles() * dealBatch(mix, grid, numTiles).size(),
            2);
      for (int64_t owned : {kWordColumns, kColumnUnit, 4 * kColumnUnit})
        candidates.push_back(getCandidate(mix, grid, owned, context));
    };
    if (context.grid) {
      add(*context.grid);
      return candidates;
    }

    ArrayRef<int64_t> values = getShapeOf(mix.getValues());
    for (int64_t ranges : getDoublingCounts(countUnits(values[1], kKeyUnit)))
      for (int64_t columns :
           getDoublingCounts(countUnits(values[2], kColumnUnit)))
        if (ranges * columns <= context.router.getNumTiles())
          add({.columns = columns,
               .inner = ranges,
               .streamed = true,
               .dotted = true});
    llvm::stable_sort(candidates, [](const auto &first, const auto &second) {
      return first.cost.cycles < second.cost.cycles;
    });
    candidates.resize(std::min(candidates.size(), kMostCandidates));
    return candidates;
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &outer,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    ImplicitLocOpBuilder builder(op->getLoc(), outer);
    auto types = llvm::map_to_vector(candidate.intermediates, [&](auto *form) {
      return getType(op->getContext(), *form);
    });
    auto own = PartialMixOp::create(builder, types[0], types[1], operands[0],
                                    operands[1]);
    Value parts =
        RelayoutOp::create(builder, types[2], own.getParts(), ViewAttr());
    Value statistics =
        RelayoutOp::create(builder, types[3], own.getStatistics(), ViewAttr());
    return {FinishMixOp::create(
        builder, getType(op->getContext(), *candidate.results[0]), parts,
        statistics, cast<MixOp>(op).getGuarded())};
  }
};
} // namespace

void mid::attachMixingModels(MLIRContext &context) {
  MixOp::attachInterface<MixModel>(context);
  PartialMixOp::attachInterface<TileLocalModel<PartialMixOp, PartialMixRule>>(
      context);
  FinishMixOp::attachInterface<TileLocalModel<FinishMixOp, FinishMixRule>>(
      context);
}
