//===- OpKernels.cpp - The calls that compute a shard ---------------------===//

#include "tile/Dialect/Mid/Transforms/OpKernels.h"

#include "Computations.h"
#include "Unpadded.h"

#include "tile/Planner/StepCalls.h"
#include "tile/Target/Layout/StorageOrder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <bit>

using namespace tile;
using namespace tile::mid;
using namespace tile::planner;
using enum ScalarType;

static constexpr float kLargestHalf = 65504;

OpKernels::OpKernels(mlir::MLIRContext *context)
    : compiler(context),
      computations(std::make_unique<Computations>(context, compiler)) {}

OpKernels::~OpKernels() = default;

void OpKernels::getDependentDialects(mlir::DialectRegistry &registry) {
  KernelCompiler::getDependentDialects(registry);
  registry.insert<mlir::arith::ArithDialect, mlir::func::FuncDialect,
                  mlir::math::MathDialect, mlir::memref::MemRefDialect>();
}

Calls OpKernels::run(const Computation &computation, const Nest &nest,
                     Calls earlier) {
  compiler.appendCalls(computation, nest, earlier);
  return earlier;
}

Calls OpKernels::runUnpadded(const Computation &computation, const Nest &nest,
                             const Shard &shard) {
  Calls calls;
  for (const Nest &part : getUnpaddedParts(nest, shard))
    compiler.appendCalls(computation, part, calls);
  return calls;
}

static uint32_t getFloatBits(float value) {
  return std::bit_cast<uint32_t>(value);
}

static uint32_t getHalfBits(float value) {
  return std::bit_cast<uint16_t>(_Float16(value));
}

static ScalarType getResultType(OpKernels::Fp8Scale fp8Scale) {
  return fp8Scale ? F8 : F16;
}

static std::string getLabel(StringRef op, OpKernels::Fp8Scale fp8Scale) {
  return op.str() + (fp8Scale ? "_f8" : "_f16");
}

/// All of a buffer, in loops over rows and their elements.
static Walk walkRows(ScalarType type, int buffer, OpKernels::Rows rows) {
  Walk walk = getFlatWalk(type, buffer, rows.count * rows.width);
  walk.strides = {rows.width, 1};
  return walk;
}

/// One row again and again.
static Walk repeatRow(int buffer, OpKernels::Rows rows) {
  Walk walk = getFlatWalk(F16, buffer, rows.width);
  walk.strides = {0, 1};
  return walk;
}

/// Where one of the two F32 statistics of each row starts.
static Place getStatistic(int buffer, int which) {
  return {buffer, int64_t{which} * getByteSize(F32)};
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

static Shape getExtents(const Shard &shard) {
  return llvm::map_to_vector<6>(shard.loops, std::mem_fn(&StorageLoop::count));
}

static Walk walkShard(ScalarType type, int buffer, const Shard &shard) {
  Walk walk = getFlatWalk(type, buffer, shard.size());
  walk.strides =
      llvm::map_to_vector<6>(shard.loops, std::mem_fn(&StorageLoop::stride));
  return walk;
}

/// One row, in the loops of a row-major shard.
static Walk repeatRow(int buffer, const Shard &shard) {
  Walk walk = getFlatWalk(F16, buffer, shard.padded.back());
  walk.strides = llvm::map_to_vector<6>(shard.loops, [&](StorageLoop loop) {
    return int64_t{loop.dim + 1 == std::ssize(shard.padded)};
  });
  return walk;
}

Calls OpKernels::assertAll(const Shard &shard) {
  Shape extents = getExtents(shard);
  return runUnpadded(
      computations->get("all_true", "assert"),
      {.extents = extents,
       .numReductions = int(extents.size()),
       .outputs = {{I32, {kScratchBuffer}, Index(extents.size(), 0)}},
       .inputs = {walkShard(I1, 0, shard)}},
      shard);
}

Calls OpKernels::cast(const Shard &shard, ScalarType from, ScalarType to,
                      worker::Check check) {
  const Computation &cast = computations->getCast(from, to, check);
  Nest nest{.extents = getExtents(shard),
            .outputs = {walkShard(getAccessType(to), 0, shard)},
            .inputs = {walkShard(getAccessType(from), 1, shard)}};
  return to == F16 ? runUnpadded(cast, nest, shard) : run(cast, nest);
}

Calls OpKernels::add(const Shard &shard, bool addsRow, AddKind kind) {
  StringRef name = kind == AddKind::Finite     ? "add_finite"
                   : kind == AddKind::Masking  ? "add_masking"
                   : kind == AddKind::Hiding   ? "add_hiding"
                   : kind == AddKind::Exponent ? "add_exponent"
                                               : "add";
  return runUnpadded(
      computations->get(name, "add_f16"),
      {.extents = getExtents(shard),
       .outputs = {walkShard(F16, 0, shard)},
       .inputs = {walkShard(F16, 1, shard),
                  addsRow ? repeatRow(2, shard) : walkShard(F16, 2, shard)}},
      shard);
}

Calls OpKernels::gelu(const Shard &shard, bool hasBias, Fp8Scale fp8Scale) {
  // Up to here, twice the largest FP8 value is still an F16.
  constexpr int kLargestScaleToDouble = 7;

  std::string name = hasBias ? "bias_gelu" : "gelu";
  std::string label = getLabel(name, fp8Scale);
  if (fp8Scale && *fp8Scale <= kLargestScaleToDouble) {
    name += "_doubled";
    ++*fp8Scale;
  }
  Nest nest{.extents = getExtents(shard),
            .outputs = {walkShard(getResultType(fp8Scale), 0, shard)},
            .inputs = {walkShard(F16, 1, shard)}};
  if (hasBias)
    nest.inputs.push_back(repeatRow(2, shard));
  const Computation &computation = computations->get(name, label, fp8Scale);
  return hasBias && !fp8Scale ? runUnpadded(computation, nest, shard)
                              : run(computation, nest);
}

Calls OpKernels::gather(ScalarType type, Rows rows, int64_t firstEntry,
                        int64_t entries) {
  type = getAccessType(type);
  Walk table{.type = type,
             .place = {1},
             .strides = {0, 1},
             .reach = (entries - 1) * rows.width + 1,
             .offsetMultiple = rows.width};
  return run(computations->getGather(type),
             {.extents = {rows.count, rows.width},
              .outputs = {walkRows(type, 0, rows)},
              .inputs = {table, {I32, {2}, {1, 0}}},
              .scalars = {uint32_t(firstEntry), uint32_t(entries),
                          uint32_t(rows.width)}});
}

Calls OpKernels::runBody(mlir::Operation *op, const Nest &nest,
                         const Shard &shard) {
  const Computation &body = computations->getBody(op);
  return mayOverflow(op) ? runUnpadded(body, nest, shard) : run(body, nest);
}

//===----------------------------------------------------------------------===//
// Layernorm
//===----------------------------------------------------------------------===//

/// The scratch buffer holds the rows' means, and then their variances.
static Walk walkMeans() { return {F32, {kScratchBuffer}, {1, 0}}; }

static Walk walkVariances(OpKernels::Rows rows) {
  int64_t offset = llvm::alignTo(rows.count * getByteSize(F32), kBufferUnit);
  return {F32, {kScratchBuffer, offset}, {1, 0}};
}

/// Averages over each row of buffer 1, which is the first input.
static Nest getAverageNest(OpKernels::Rows rows, ArrayRef<Walk> outputs,
                           ArrayRef<Walk> moreInputs = {}) {
  Nest nest{.extents = {rows.count, rows.width},
            .numReductions = 1,
            .inputs = {walkRows(F16, 1, rows)},
            .scalars = {getFloatBits(rows.width)}};
  llvm::append_range(nest.outputs, outputs);
  llvm::append_range(nest.inputs, moreInputs);
  return nest;
}

Calls OpKernels::finishNorm(Calls earlier, Rows rows, float epsilon,
                            Fp8Scale fp8Scale) {
  return run(
      computations->get("normalize", getLabel("layernorm", fp8Scale), fp8Scale),
      {.extents = {rows.count, rows.width},
       .outputs = {walkRows(getResultType(fp8Scale), 0, rows)},
       .inputs = {walkRows(F16, 1, rows), repeatRow(2, rows),
                  repeatRow(3, rows), walkMeans(), walkVariances(rows)},
       .scalars = {getFloatBits(epsilon)}},
      std::move(earlier));
}

Calls OpKernels::layerNorm(Rows rows, float epsilon, Fp8Scale fp8Scale) {
  Calls calls = run(computations->get("mean", "moments_f16"),
                    getAverageNest(rows, walkMeans()));
  calls = run(computations->get("variance", "moments_f16"),
              getAverageNest(rows, walkVariances(rows), walkMeans()),
              std::move(calls));
  return finishNorm(std::move(calls), rows, epsilon, fp8Scale);
}

Calls OpKernels::moments(Rows rows) {
  Walk means{F32, getStatistic(0, 0), {2, 0}};
  Walk variances{F32, getStatistic(0, 1), {2, 0}};
  Calls calls = run(computations->get("mean_twice", "moments_f16"),
                    getAverageNest(rows, {means, walkMeans()}));
  return run(computations->get("variance", "moments_f16"),
             getAverageNest(rows, variances, walkMeans()), std::move(calls));
}

Calls OpKernels::normalize(Rows rows, int64_t parts, float epsilon) {
  Index eachPart = {2, 2 * rows.count};
  Calls calls = run(computations->get("join_moments", "moments_f16"),
                    {.extents = {rows.count, parts},
                     .numReductions = 1,
                     .outputs = {walkMeans(), walkVariances(rows)},
                     .inputs = {{F32, getStatistic(4, 0), eachPart},
                                {F32, getStatistic(4, 1), eachPart},
                                {F32, getStatistic(4, 0), {2, 0}}},
                     .scalars = {getFloatBits(parts)}});
  return finishNorm(std::move(calls), rows, epsilon, std::nullopt);
}

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

Calls OpKernels::softmaxExp(Matrices matrices, const Softmax &softmax) {
  // From here on, the largest F16 distance from the maximum weighs nothing.
  constexpr float kLeastHalfScale = 0x1p-11;

  // The loops are: matrix, row; grain of the weights, its panel, column.
  auto [count, rows, columns] = matrices;
  ScalarType type = getResultType(softmax.fp8Scale);
  int64_t grain = getGrain(type), size = rows * columns;
  Walk scores{
      F16, {2}, {size, kPanelColumns, rows * grain, rows * kPanelColumns, 1}};
  Walk weights{type, {0}, {size, grain, rows * grain, kPanelColumns, 1}};
  Walk maxima{F32, {kScratchBuffer}, {rows, 1, 0, 0, 0}};
  Index eachPair = {2 * rows, 2, 0, 0, 0};

  Nest nest{.extents = {count, rows, columns / grain, grain / kPanelColumns,
                        kPanelColumns},
            .numReductions = 3,
            .outputs = {{F32, getStatistic(1, 0), eachPair}, maxima},
            .inputs = {scores}};
  if (softmax.keys < columns)
    nest.limit = softmax.keys;
  std::string label = getLabel("softmax", softmax.fp8Scale);
  Calls calls = run(computations->get("maximum", label), nest);

  std::string name = "exp";
  if (softmax.scale < kLeastHalfScale || softmax.scale > kLargestHalf) {
    name = "exp_wide";
    nest.scalars = {getFloatBits(softmax.scale)};
  } else if (softmax.scale != 1 || !softmax.isFinite) {
    name = softmax.isFinite ? "exp_scaled" : "exp_masked";
    nest.scalars = {getHalfBits(softmax.scale)};
  }
  if (softmax.isGuarded && !softmax.isFinite)
    name += "_guarded";
  nest.outputs = {weights, {F32, getStatistic(1, 1), eachPair}};
  nest.inputs.push_back(maxima);
  return run(computations->get(name, label, softmax.fp8Scale), nest,
             std::move(calls));
}

Calls OpKernels::softmaxDivide(Matrices matrices) {
  auto [count, rows, columns] = matrices;
  int64_t panel = rows * kPanelColumns;
  int64_t size = rows * llvm::alignTo(columns, kPanelColumns);
  Calls calls;
  auto divide = [&](int64_t first, int64_t panels, int64_t width) {
    if (panels * width == 0)
      return;
    int64_t bytes = getByteSize(F16);
    compiler.appendCalls(
        computations->get("divide", "softmax_divide_f16"),
        {.extents = {count, rows, panels, width},
         .outputs = {{F16,
                      {0, first * kPanelColumns * bytes},
                      {rows * columns, columns, kPanelColumns, 1}}},
         .inputs = {{F16,
                     {1, first * panel * bytes},
                     {size, kPanelColumns, panel, 1}},
                    {F32, getStatistic(2, 1), {2 * rows, 2, 0, 0}}}},
        calls);
  };
  divide(0, columns / kPanelColumns, kPanelColumns);
  divide(columns / kPanelColumns, 1, columns % kPanelColumns);
  return calls;
}
