//===- OpKernels.cpp - The calls that compute a shard ---------------------===//

#include "tile/Dialect/Mid/Transforms/OpKernels.h"

#include "Computations.h"
#include "Unpadded.h"

#include "tile/Planner/StepCalls.h"
#include "tile/Target/Layout/FloatFormats.h"
#include "tile/Target/Layout/StorageOrder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <bit>
#include <cmath>

using namespace tile;
using namespace tile::mid;
using namespace tile::planner;
using enum ScalarType;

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

Calls OpKernels::getCalls(Sweep sweep, Shard shard, bool zeroPadding) {
  if (KernelCompiler::getOptions(*sweep.computation).check == worker::Check{} &&
      sweep.nest.outputs.front().type != F8)
    return planner::getCalls(compiler, std::move(sweep));

  if (zeroPadding)
    shard.extents = shard.padded;
  for (const Nest &part : getUnpaddedParts(std::move(sweep.nest), shard))
    compiler.appendCalls(*sweep.computation, part, sweep.before);
  return std::move(sweep.before);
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

/// Where one of the two F32 statistics of each row starts.
static Place getStatistic(int buffer, int which) {
  return {buffer, int64_t{which} * getByteSize(F32)};
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

/// One row again and again.
static Walk repeatRow(int buffer, const Shard &shard) {
  Shape row(shard.padded.size(), 1);
  row.back() = shard.padded.back();
  return walkBox(F16, buffer, shard, row);
}

Calls OpKernels::assertAll(const Shard &shard) {
  Shape extents = getExtents(shard);
  return getCalls(
      {&computations->get("all_true", "assert"),
       {.extents = extents,
        .numReductions = int(extents.size()),
        .outputs = {{I32, {kScratchBuffer}, Index(extents.size(), 0)}},
        .inputs = {walkShard(I1, 0, shard)}}},
      shard, /*zeroPadding=*/false);
}

Sweep OpKernels::cast(const Shard &shard, ScalarType from, ScalarType to,
                      worker::Check check) {
  return {&computations->getCast(from, to, check),
          {.extents = getExtents(shard),
           .outputs = {walkShard(getAccessType(to), 0, shard)},
           .inputs = {walkShard(getAccessType(from), 1, shard)}}};
}

Sweep OpKernels::add(const Shard &shard, bool addsRow, AddKind kind) {
  StringRef name = kind == AddKind::Finite     ? "add_finite"
                   : kind == AddKind::Masking  ? "add_masking"
                   : kind == AddKind::Hiding   ? "add_hiding"
                   : kind == AddKind::Exponent ? "add_exponent"
                                               : "add";
  return {
      &computations->get(name, "add_f16"),
      {.extents = getExtents(shard),
       .outputs = {walkShard(F16, 0, shard)},
       .inputs = {walkShard(F16, 1, shard),
                  addsRow ? repeatRow(2, shard) : walkShard(F16, 2, shard)}}};
}

Sweep OpKernels::gelu(const Shard &shard, bool hasBias, Fp8Scale fp8Scale) {
  std::string name = hasBias ? "bias_gelu" : "gelu";
  std::string label = getLabel(name, fp8Scale);
  if (fp8Scale && saturatesBeforeHalf(*fp8Scale + 1)) {
    name += "_doubled";
    ++*fp8Scale;
  }
  Nest nest{.extents = getExtents(shard),
            .outputs = {walkShard(getResultType(fp8Scale), 0, shard)},
            .inputs = {walkShard(F16, 1, shard)}};
  if (hasBias)
    nest.inputs.push_back(repeatRow(2, shard));
  return {&computations->get(name, label, fp8Scale), nest};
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

Sweep OpKernels::runBody(mlir::Operation *op, Nest nest) {
  return {&computations->getBody(op), std::move(nest)};
}

//===----------------------------------------------------------------------===//
// Norms
//===----------------------------------------------------------------------===//

static int64_t countRows(const Shard &shard) {
  return shard.size() / shard.padded.back();
}

/// One F32 for each row, `stride` apart from `place` on.
static Walk walkEachRow(const Shard &shard, Place place, int64_t stride = 1) {
  Shape column = shard.padded;
  column.back() = 1;
  Walk walk{F32, place, walkBox(F32, place.buffer, shard, column).strides};
  for (int64_t &own : walk.strides)
    own *= stride;
  return walk;
}

/// The scratch buffer holds the rows' offsets, and then their factors.
static constexpr Place kOffsets{kScratchBuffer};
static Place getFactors(const Shard &shard) {
  return {
      kScratchBuffer,
      int64_t(llvm::alignTo(countRows(shard) * getByteSize(F32), kBufferUnit))};
}

static bool isAlongRow(const Shard &shard, const StorageLoop &loop) {
  return loop.dim + 1 == std::ssize(shard.padded);
}

/// Moves the loops along the rows inside the others.
static Shard visitByRows(Shard shard) {
  std::ranges::stable_partition(shard.loops, [&](const StorageLoop &loop) {
    return !isAlongRow(shard, loop);
  });
  return shard;
}

/// Sums each row of buffer 1, which is the first input.
static Nest getRowSumNest(const Shard &rows, ArrayRef<Walk> outputs,
                          ArrayRef<Walk> moreInputs, ArrayRef<float> scalars) {
  Nest nest{.extents = getExtents(rows),
            .numReductions = int(
                llvm::count_if(rows.loops, std::bind_front(isAlongRow, rows))),
            .inputs = {walkShard(F16, 1, rows)},
            .scalars = llvm::map_to_vector<2>(scalars, getFloatBits)};
  llvm::append_range(nest.outputs, outputs);
  llvm::append_range(nest.inputs, moreInputs);
  return nest;
}

Sweep OpKernels::finishNorm(Calls earlier, const Shard &shard, int64_t parts,
                            float epsilon, bool feedsFp8, Fp8Scale fp8Scale) {
  // From here on, the largest factor is an F16.
  constexpr float kLeastHalfEpsilon = 0x1p-30;

  Nest nest{.extents = getExtents(shard),
            .outputs = {walkShard(getResultType(fp8Scale), 0, shard)},
            .inputs = {walkShard(F16, 1, shard), repeatRow(2, shard),
                       repeatRow(3, shard), walkEachRow(shard, kOffsets),
                       walkEachRow(shard, getFactors(shard))}};
  StringRef name = "normalize";
  if (feedsFp8 && epsilon >= kLeastHalfEpsilon) {
    name = "normalize_in_f16";
    // Of n elements, none lies over the root of n deviations from the mean.
    nest.scalars = {getFloatBits(std::sqrt(parts * shard.padded.back()) /
                                 (0.99F * kLargestF16))};
  }
  return {&computations->get(name, getLabel("layernorm", fp8Scale), fp8Scale),
          nest, std::move(earlier)};
}

Sweep OpKernels::layerNorm(const Shard &shard, float epsilon,
                           Fp8Scale fp8Scale) {
  Shard rows = visitByRows(shard);
  float width = shard.padded.back();
  Walk offsets = walkEachRow(rows, kOffsets);
  Calls calls = run(computations->get("offset", "moments_f16"),
                    getRowSumNest(rows, offsets, {}, -width));
  calls = run(computations->get("factor", "moments_f16"),
              getRowSumNest(rows, walkEachRow(rows, getFactors(rows)), offsets,
                            {1 / width, epsilon}),
              std::move(calls));
  return finishNorm(std::move(calls), shard, /*parts=*/1, epsilon,
                    fp8Scale.has_value(), fp8Scale);
}

Calls OpKernels::moments(const Shard &shard) {
  Shard rows = visitByRows(shard);
  float width = shard.padded.back();
  auto walkMoment = [&](int which) {
    return walkEachRow(rows, getStatistic(0, which), 2);
  };
  Walk offsets = walkEachRow(rows, kOffsets);
  Calls calls = run(computations->get("offset_twice", "moments_f16"),
                    getRowSumNest(rows, {walkMoment(0), offsets}, {}, -width));
  return run(computations->get("variance", "moments_f16"),
             getRowSumNest(rows, walkMoment(1), offsets, 1 / width),
             std::move(calls));
}

Sweep OpKernels::normalize(const Shard &shard, int64_t parts, float epsilon,
                           bool feedsFp8) {
  Index eachPart = {2, 2 * countRows(shard)};
  Calls calls = run(
      computations->get("join_moments", "moments_f16"),
      {.extents = {countRows(shard), parts},
       .numReductions = 1,
       .outputs = {{F32, kOffsets, {1, 0}}, {F32, getFactors(shard), {1, 0}}},
       .inputs = {{F32, getStatistic(4, 0), eachPart},
                  {F32, getStatistic(4, 1), eachPart},
                  {F32, getStatistic(4, 0), {2, 0}}},
       .scalars = {getFloatBits(1.0F / parts), getFloatBits(epsilon)}});
  return finishNorm(std::move(calls), shard, parts, epsilon, feedsFp8,
                    std::nullopt);
}

Calls OpKernels::squares(const Shard &shard) {
  Shard rows = visitByRows(shard);
  return run(computations->get("squares", "squares_f16"),
             getRowSumNest(rows, walkEachRow(rows, {0}), {}, {}));
}

Sweep OpKernels::rmsNorm(const Shard &shard, int64_t parts, float epsilon) {
  constexpr Place kFactors{kScratchBuffer};
  Shard rows = visitByRows(shard);
  Nest sums = getRowSumNest(rows, walkEachRow(rows, kFactors), {},
                            {1.0F / (parts * shard.padded.back()), epsilon});
  if (parts > 1)
    sums = {.extents = {countRows(shard), parts},
            .numReductions = 1,
            .outputs = {{F32, kFactors, {1, 0}}},
            .inputs = {{F32, {3}, {1, countRows(shard)}}},
            .scalars = sums.scalars};
  return {&computations->get("rms_norm", "rms_norm_f16"),
          {.extents = getExtents(shard),
           .outputs = {walkShard(F16, 0, shard)},
           .inputs = {walkShard(F16, 1, shard), repeatRow(2, shard),
                      walkEachRow(shard, kFactors)}},
          run(computations->get(parts > 1 ? "join_squares" : "rms_factor",
                                "squares_f16"),
              sums)};
}

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

Calls OpKernels::softmaxExp(Matrices matrices, const Softmax &softmax) {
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
  Calls calls =
      run(computations->get("maximum", getLabel("softmax", softmax.fp8Scale)),
          nest);
  nest.outputs = {weights, {F32, getStatistic(1, 1), eachPair}};
  nest.inputs.push_back(maxima);
  appendExponentials(nest, softmax, calls);
  return calls;
}

void OpKernels::appendExponentials(Nest nest, const Softmax &softmax,
                                   Calls &calls) {
  // From here on, the largest F16 distance from the maximum weighs nothing.
  constexpr float kLeastHalfScale = 0x1p-11;

  std::string name = "exp";
  if (softmax.scale < kLeastHalfScale || softmax.scale > kLargestF16) {
    name = "exp_wide";
    nest.scalars = {getFloatBits(softmax.scale)};
  } else if (softmax.scale != 1) {
    name = softmax.isFinite ? "exp_scaled" : "exp_scaled_masked";
    nest.scalars = {getHalfBits(softmax.scale)};
  } else if (!softmax.isFinite) {
    name = "exp_masked";
  }
  if (softmax.readsMask)
    name += "_shown";
  if (softmax.isGuarded && !softmax.isFinite)
    name += "_guarded";
  compiler.appendCalls(computations->get(name,
                                         getLabel("softmax", softmax.fp8Scale),
                                         softmax.fp8Scale),
                       nest, calls);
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
