//===- Products.cpp - The old GEMM kernels --------------------------------===//

#include "Kernels.h"

using namespace tile;
using namespace tile::upgrade;
using enum ScalarType;

/// Gives an F32 result, which the AMP kernel writes at a grain of 16, its old
/// grain of 8. Each panel of 16 columns keeps its place.
static void halveGrain(CallWriter &writer, const planner::Gemm &gemm,
                       int64_t columnsAtOnce) {
  planner::Place scratch{planner::kScratchBuffer};
  for (int64_t first = 0; first < gemm.columns; first += columnsAtOnce) {
    int64_t columns = std::min(columnsAtOnce, gemm.columns - first);
    Array result = Array::matrix(F32, gemm.result, gemm.rows, columns,
                                 StorageOrder::left(getGrain(F32)))
                       .shifted(first * gemm.rows);
    writer.copy(gemm.rows * columns, Array::strided(F32, scratch, 1),
                Array::strided(F32, result.place, 1));
    writer.copy({gemm.rows, columns}, result,
                Array::matrix(F32, scratch, gemm.rows, columns,
                              StorageOrder::left(kPanelColumns)));
  }
}

/// The result is in left order, or in weight order for each run of `block`
/// rows.
static Array getResult(const planner::Gemm &gemm, int64_t block) {
  ScalarType type = gemm.type == F32 ? F32 : F16;
  if (block == 0)
    return Array::matrix(type, gemm.result, gemm.rows, gemm.columns,
                         StorageOrder::left(getGrain(type)));
  Array result = Array::matrix(type, gemm.result, block, gemm.columns,
                               StorageOrder::weight(getGrain(type)));
  result.loops.push_back({0, block, gemm.rows / block, block * gemm.columns});
  return result;
}

static void multiplyInLoops(CallWriter &writer, const planner::Gemm &gemm,
                            int64_t block, bool accumulates) {
  constexpr int kInner = 2;
  int grain = getGrain(gemm.type);
  Array result = getResult(gemm, block);
  Array left = Array::matrix(gemm.type, gemm.left, gemm.rows, gemm.inner,
                             StorageOrder::left(grain), gemm.fp8Scale);
  Array weights =
      Array::matrix(gemm.type, gemm.weights, gemm.inner, gemm.columns,
                    StorageOrder::weight(grain), gemm.fp8Scale);
  for (StorageLoop &loop : left.loops)
    loop.dim = loop.dim == 1 ? kInner : loop.dim;
  for (StorageLoop &loop : weights.loops)
    loop.dim = loop.dim == 0 ? kInner : loop.dim;
  writer.run({gemm.rows, gemm.columns, gemm.inner}, 1, [&](Body &body) {
    Real factor = body.read(left);
    Real sum = body.sum(factor * body.read(weights));
    body.write(result, accumulates ? sum + body.read(result) : sum);
  });
}

/// result <- left in left order, weights in weight order
template <ScalarType Type>
static void multiply(CallWriter &writer) {
  planner::Gemm gemm{Type,
                     writer.getSize("rows"),
                     writer.getSize("inner", getGrain(Type)),
                     writer.getSize("columns", kPanelColumns),
                     writer.getOperand(0),
                     writer.getOperand(1),
                     writer.getOperand(2),
                     writer.call.gemmMethod == GemmMethod::InterleavedWeights,
                     int(writer.getOption("fp8_scale", -16, 15))};
  bool accumulates = writer.getOption("accumulate");
  int64_t block = writer.getOption("packed_block", 0, gemm.rows);
  if (!writer.require(
          block == 0 || (block % kPanelColumns == 0 && gemm.rows % block == 0),
          "its rows must be whole packed blocks"))
    return;
  int64_t columnsAtOnce = llvm::alignDown(
      writer.call.scratchBytes / (gemm.rows * getByteSize(F32)), kPanelColumns);
  if (writer.call.gemmMethod == GemmMethod::Loops || accumulates ||
      block != 0 || (Type == F32 && columnsAtOnce == 0))
    return multiplyInLoops(writer, gemm, block, accumulates);
  writer.multiply(gemm);
  if (Type == F32)
    halveGrain(writer, gemm, columnsAtOnce);
}

ArrayRef<Meaning> upgrade::getProducts() {
  static constexpr Meaning kMeanings[] = {{"gemm_f16", multiply<F16>},
                                          {"gemm_f8", multiply<F8>},
                                          {"gemm_f32", multiply<F32>}};
  return kMeanings;
}
