//===- RowKernels.cpp - The old layernorm and attention kernels -----------===//

#include "Kernels.h"

#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::upgrade;
using enum ScalarType;

namespace {
/// Two F32 numbers for each row, side by side.
struct Pairs {
  Pairs(planner::Place place, ArrayRef<int64_t> strides = 2)
      : first(Array::strided(F32, place, strides)), second(first.shifted(1)) {}

  Array first, second;
};

/// The input of a layernorm kernel.
struct Rows {
  explicit Rows(CallWriter &writer)
      : writer(writer), count(writer.getSize("rows")),
        width(writer.getSize("width")), x(getOperand(1)) {}

  Array getOperand(size_t number) const {
    return Array::matrix(F16, writer.getOperand(number), count, width);
  }
  /// Stores x plus operand 2 in the output, which takes the place of x.
  void add() {
    writer.map({count, width}, [&](Body &body) {
      Real first = body.read(x);
      body.write(getOperand(0), first + body.read(getOperand(2)));
    });
    x = getOperand(0);
  }

  CallWriter &writer;
  int64_t count, width;
  Array x;
};
} // namespace

//===----------------------------------------------------------------------===//
// Layernorm
//===----------------------------------------------------------------------===//

/// Stores each row's mean and variance. If `x` holds the means of equal parts,
/// `variances` holds their variances.
static void writeMoments(CallWriter &writer, ArrayRef<int64_t> extents,
                         const Pairs &moments, const Array &x,
                         const std::optional<Array> &variances = {}) {
  auto average = [&](Body &body, Real term) {
    Real sum = body.sum(term);
    return sum / body.pass(extents.back());
  };
  writer.run(extents, 1, [&](Body &body) {
    body.write(moments.first, average(body, body.read(x)));
  });
  writer.run(extents, 1, [&](Body &body) {
    Real value = body.read(x), centred = value - body.read(moments.first);
    Real square = centred * centred;
    body.write(
        moments.second,
        average(body, variances ? square + body.read(*variances) : square));
  });
}

/// The scale is operand number `scale`, and the shift follows it. The moments
/// come from `parts`, if the kernel has that argument, and else from the rows.
static void normalize(const Rows &rows, ScalarType type, size_t scale) {
  CallWriter &writer = rows.writer;
  Array y = getOutputMatrix(writer, type, rows.count, rows.width);
  Pairs moments(planner::Place{planner::kScratchBuffer});
  // The other half is left to reductions that the workers share.
  int64_t rowsAtOnce = writer.call.scratchBytes / 2 / (2 * sizeof(float));
  for (int64_t first = 0; first < rows.count; first += rowsAtOnce) {
    int64_t count = std::min(rowsAtOnce, rows.count - first);
    Array x = rows.x.from(0, first);
    if (writer.getText("parts").empty()) {
      writeMoments(writer, {count, rows.width}, moments, x);
    } else {
      Pairs parts(writer.getOperand(4), {2, 2 * rows.count});
      writeMoments(writer, {count, writer.getSize("parts")}, moments,
                   parts.first.from(0, first), parts.second.from(0, first));
    }
    writer.map({count, rows.width}, [&](Body &body) {
      auto readRow = [&](size_t operand) {
        return body.read(
            Array::strided(F16, writer.getOperand(operand), {0, 1}));
      };
      Real value = body.read(x), mean = body.read(moments.first),
           variance = body.read(moments.second);
      Real gain = readRow(scale), shift = readRow(scale + 1);
      Real factor = body.apply<math::RsqrtOp>(
          variance + body.pass(writer.getReal("epsilon")));
      body.write(y.from(0, first), (value - mean) * factor * gain + shift);
    });
  }
}

/// y <- x, scale, shift[, the moments [parts][rows] of the rows' parts]
template <ScalarType Type>
static void layerNorm(CallWriter &writer) {
  normalize(Rows(writer), Type, 2);
}

/// y <- x, addend, scale, shift
static void addLayerNorm(CallWriter &writer) {
  Rows rows(writer);
  rows.add();
  normalize(rows, F16, 3);
}

/// each row's mean and variance <- x
static void moments(CallWriter &writer) {
  Rows rows(writer);
  writeMoments(writer, {rows.count, rows.width}, writer.getOperand(0), rows.x);
}

/// sum <- x, addend, the sum's moments (written)
static void addMoments(CallWriter &writer) {
  Rows rows(writer);
  rows.add();
  writeMoments(writer, {rows.count, rows.width}, writer.getOperand(3), rows.x);
}

//===----------------------------------------------------------------------===//
// Attention
//===----------------------------------------------------------------------===//

/// exp(value - maximum), where a masked value weighs nothing even if all are.
static Real weigh(Body &body, Real value, Real maximum) {
  Value isMasked =
      arith::CmpFOp::create(body.builder, arith::CmpFPredicate::OEQ,
                            value.value, body.constant(-INFINITY).value);
  Real weight = body.apply<math::ExpOp>(value - maximum);
  return {arith::SelectOp::create(body.builder, isMasked,
                                  body.constant(0).value, weight.value)};
}

/// weights <- scores, each row's scaled maximum and sum (written). Weights and
/// scores are in left order. The weights are not divided by their sum.
template <ScalarType Type>
static void softmax(CallWriter &writer) {
  int64_t rows = writer.getSize("rows"), keys = writer.getSize("keys");
  int64_t padded = writer.getSize("padded_keys", getGrain(Type));
  float scale = roundFloat(F16, writer.getReal("scale"));
  Array weights =
      Array::matrix(Type, writer.getOperand(0), rows, padded,
                    StorageOrder::left(getGrain(Type)), writer.getFp8Scale());
  Array scores = Array::matrix(F16, writer.getOperand(1), rows, padded,
                               StorageOrder::left(getGrain(F16)));
  Pairs statistics(writer.getOperand(2));
  if (!writer.require(keys <= padded, "it has more keys than padded keys"))
    return;

  if (keys < padded)
    writer.fillZero(weights.place, rows * padded * getByteSize(Type));
  writer.run({rows, keys}, 1, [&](Body &body) {
    Real maximum = body.reduce<arith::MaxNumFOp>(-INFINITY, body.read(scores));
    body.write(statistics.first, maximum * body.pass(scale));
  });
  writer.run({rows, keys}, 1, [&](Body &body) {
    Real score = body.read(scores), scaled = score * body.pass(scale);
    Real weight = weigh(body, scaled, body.read(statistics.first));
    body.write(weights, weight);
    body.write(statistics.second, body.sum(weight));
  });
}

/// Merges a block of keys into an F32 state, whose rows are a running product,
/// its maximum and its sum. The product of the block is in left order.
///   not last:   state (read unless first) <- product, statistics
///   last:       y <- product, statistics[, state unless first]
static void merge(CallWriter &writer) {
  int64_t rows = writer.getSize("rows"), values = writer.getSize("values");
  bool isFirst = writer.getOption("first"), isLast = writer.getOption("last");
  Array product = Array::matrix(F16, writer.getOperand(1), rows, values,
                                StorageOrder::left(getGrain(F16)));
  Pairs statistics(writer.getOperand(2));
  Array state = Array::strided(
      F32, writer.getOperand(isLast && !isFirst ? 3 : 0), {values + 2, 1});
  Pairs totals(state.shifted(values).place, values + 2);

  auto getMaximum = [&](Body &body) {
    Real mine = body.read(statistics.first);
    return isFirst
               ? mine
               : body.apply<arith::MaxNumFOp>(mine, body.read(totals.first));
  };
  auto combine = [&](Body &body, const Array &added, const Array &earlier) {
    if (isFirst)
      return body.read(added);
    Real maximum = getMaximum(body);
    auto rescale = [&](const Array &term, const Array &itsMaximum) {
      Real weight = weigh(body, body.read(itsMaximum), maximum);
      return weight * body.read(term);
    };
    Real mine = rescale(added, statistics.first);
    return mine + rescale(earlier, totals.first);
  };

  writer.map({rows, values}, [&](Body &body) {
    Real merged = combine(body, product, state);
    if (!isLast)
      return body.write(state, merged);
    body.write(getOutputMatrix(writer, writer.getOption("to_f16") ? F16 : F32,
                               rows, values),
               merged / combine(body, statistics.second, totals.second));
  });
  if (isLast)
    return;
  writer.map(rows, [&](Body &body) {
    body.write(totals.second, combine(body, statistics.second, totals.second));
  });
  writer.map(rows,
             [&](Body &body) { body.write(totals.first, getMaximum(body)); });
}

ArrayRef<Meaning> upgrade::getRowKernels() {
  static constexpr Meaning kMeanings[] = {
      {"layernorm_f16", layerNorm<F16>},
      {"layernorm_f8", layerNorm<F8>},
      {"apply_layernorm_f16", layerNorm<F16>},
      {"add_layernorm_f16", addLayerNorm},
      {"moments_f16", moments},
      {"add_moments_f16", addMoments},
      {"softmax_f16", softmax<F16>},
      {"softmax_f8", softmax<F8>},
      {"merge_attention", merge}};
  return kMeanings;
}
