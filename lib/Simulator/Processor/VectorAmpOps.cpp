//===- VectorAmpOps.cpp - Matrix products, in the host's vectors ----------===//
//
// The dot products are formed in doubles, wherever that is exact.
//
//===----------------------------------------------------------------------===//

#include "Vectors.h"

using namespace tile;
using namespace tile::processor;
namespace csr = ipu::csr;

constexpr int kUnits = ipu::kNumAmpUnits;
using Doubles = Vec<double, kUnits>;

/// At least the largest exponent among the finite values that are not zero,
/// less the smallest.
template <int Count>
INLINE int getSpread(Halves<Count> bits) {
  Halves<Count> size = bits & uint16_t{Half::kSign - 1};
  size = size >= Half::kExponent ? Halves<Count>(0) : size;
  return (__builtin_reduce_max(size) >> Half::kMantissaBits) -
         (__builtin_reduce_min(size - uint16_t{1}) >> Half::kMantissaBits);
}

template <ipu::AmpType Type>
INLINE void widenWeights(Tile &tile) {
  WidenedWeights &widened = tile.widened;
  for (int unit = 0; unit < kUnits; ++unit) {
    const uint64_t *row = &tile.weights[unit * tile.weights.size() / kUnits];
    if constexpr (Type == ipu::AmpType::F8) {
      const auto *codes = reinterpret_cast<const uint8_t *>(row);
#pragma unroll
      for (int k = 0; k < 32; ++k)
        widened.values[k][unit] = kQuarters[codes[k]];
    } else if constexpr (Type == ipu::AmpType::F16) {
      Floats<16> values = widen<16>(readBytes<Halves<16>>(row));
#pragma unroll
      for (int k = 0; k < 16; ++k)
        widened.values[k][unit] = values[k];
    } else {
      Floats<8> values = flush<8>(readBytes<Words<8>>(row));
#pragma unroll
      for (int k = 0; k < 8; ++k)
        widened.values[k][unit] = values[k];
    }
  }
  if constexpr (Type == ipu::AmpType::F16)
    widened.spread = getSpread<256>(readBytes<Halves<256>>(&tile.weights));
  widened.type = Type;
}

namespace {
/// The weights for the Count inputs of a phase, which a team loads once.
template <ipu::AmpType Type, int Count>
class Phase {
public:
  [[gnu::always_inline]] Phase(Tile &tile, int phase) {
    if (LLVM_UNLIKELY(tile.widened.type != Type))
      widenWeights<Type>(tile);
#pragma unroll
    for (int i = 0; i < Count; ++i)
      weights[i] = readBytes<Doubles>(tile.widened.values[phase * Count + i]);
  }

  [[gnu::always_inline]] Doubles multiply(const Lanes<Count> &x) const {
    Doubles dots = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i)
      dots += weights[i] * x[i];
    return dots;
  }

private:
  Doubles weights[Count];
};
} // namespace

/// Adds to the sums, and gives the queue, which is still to be shifted.
INLINE Words<kUnits> addDots(Context &context, int phase, Doubles dots,
                             float scale = 1) {
  const Accumulators *sums = &context.sums, *queue = &context.queue;
  if (phase == 0)
    std::swap(sums, queue);
  auto queued = readBytes<Words<kUnits>>(queue);
  accumulate<kUnits>(context, readBytes<Words<kUnits>>(sums),
                     __builtin_convertvector(dots, Floats<kUnits>) * scale);
  return queued;
}

INLINE void shiftHalves(Context &context, const Operation &op,
                        Words<kUnits> queue) {
  Words<kUnits> partials =
      encode<4>(widen<4>(op.read<Halves<4>>(context, 1))).xyzwxyzwxyzwxyzw;
  writeBytes(&context.queue,
             __builtin_shufflevector(queue, partials, 2, 3, 4, 5, 6, 7, 16, 17,
                                     10, 11, 12, 13, 14, 15, 18, 19));
  auto results = __builtin_bit_cast(Floats<4>, Words<4>(queue.s0189));
  op.write(context, narrow(context, results));
}

INLINE void shiftSingles(Context &context, const Operation &op,
                         Words<kUnits> queue) {
  Words<8> partials = op.read<Words<2>>(context, 1).xyxyxyxy;
  Words<8> chain = op.phase % 2 ? queue.hi : queue.lo;
  op.write(context, Words<2>(chain.xy));
  chain = __builtin_shufflevector(chain, partials, 2, 3, 4, 5, 6, 7, 8, 9);
  if (op.phase % 2)
    queue.hi = chain;
  else
    queue.lo = chain;
  writeBytes(&context.queue, queue);
}

/// Eight products of F143 values span only 39 bits.
INLINE void ampOfQuarters(Team team, const Operation &shared) {
  Phase<ipu::AmpType::F8, 8> phase(*team.front()->tile, shared.phase);
  attemptEach(team, shared, [&](Context &context, const Operation &op) {
    if (context.fpFormats != (csr::kWeightsF143 | csr::kRegistersF143))
      return false;
    const auto *codes =
        reinterpret_cast<const uint8_t *>(&context.registers[op.sources[0]]);
    Lanes<8> x;
#pragma unroll
    for (int i = 0; i < 8; ++i)
      x[i] = kQuarters[codes[i]];
    shiftHalves(
        context, op,
        addDots(context, op.phase, phase.multiply(x), getScale(context)));
    return true;
  });
}

INLINE void ampOfHalves(Team team, const Operation &shared) {
  // A double's digits, less those of a product and two for adding four.
  constexpr int kMostSpread = 53 - 2 * (Half::kMantissaBits + 1) - 2;
  Phase<ipu::AmpType::F16, 4> phase(*team.front()->tile, shared.phase);
  attemptEach(team, shared, [&](Context &context, const Operation &op) {
    auto bits = op.read<Halves<4>>(context, 0);
    if (getSpread<4>(bits) + context.tile->widened.spread > kMostSpread)
      return false;
    auto x = __builtin_convertvector(widen<4>(bits), Vec<double, 4>);
    shiftHalves(
        context, op,
        addDots(context, op.phase, phase.multiply({x.x, x.y, x.z, x.w})));
    return true;
  });
}

INLINE void ampOfSingles(Team team, const Operation &shared) {
  Phase<ipu::AmpType::F32, 1> phase(*team.front()->tile, shared.phase);
  attemptEach(team, shared, [&](Context &context, const Operation &op) {
    Doubles dots = phase.multiply({Single::decode(op.get(context, 0))});
    Doubles size = __builtin_elementwise_abs(dots);
    if (any(size > 0x1p100 || (size < 0x1p-100 && size != 0)))
      return false;
    shiftSingles(context, op, addDots(context, op.phase, dots));
    return true;
  });
}

TeamHandler processor::getVectorAmpHandler(ipu::Opcode opcode) {
  switch (opcode) {
  case ipu::Opcode::F8v8hihov4amp:
    return vectorize<ampOfQuarters, /*UsesWideVectors=*/true>();
  case ipu::Opcode::F16v4hihov4amp:
    return vectorize<ampOfHalves, /*UsesWideVectors=*/true>();
  case ipu::Opcode::F32sisov2amp:
    return vectorize<ampOfSingles, /*UsesWideVectors=*/true>();
  default:
    return nullptr;
  }
}
