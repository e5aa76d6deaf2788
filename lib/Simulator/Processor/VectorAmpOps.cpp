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

/// Each member's dot products with the Count inputs that `read` gives, rounded.
/// In a loop of their own, they overlap and the weights stay in registers.
template <ipu::AmpType Type, int Count, typename Read>
INLINE void multiply(Team team, int phase, Read read, Floats<kUnits> *results) {
  Tile &tile = *team.front()->tile;
  if (LLVM_UNLIKELY(tile.widened.type != Type))
    widenWeights<Type>(tile);
  Doubles weights[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i)
    weights[i] = readBytes<Doubles>(tile.widened.values[phase * Count + i]);
#pragma nounroll
  for (const Context *member : team) {
    Doubles dots = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i)
      dots += weights[i] * read(*member, i);
    *results++ = __builtin_convertvector(dots, Floats<kUnits>);
  }
}

/// Adds to the sums, and gives the queue, which is still to be shifted.
INLINE Words<kUnits> addDots(Context &context, int phase, Floats<kUnits> dots) {
  const Accumulators *sums = &context.sums, *queue = &context.queue;
  if (phase == 0)
    std::swap(sums, queue);
  auto queued = readBytes<Words<kUnits>>(queue);
  accumulate<kUnits>(context, readBytes<Words<kUnits>>(sums), dots);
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
                         Words<kUnits> queue, bool isSecondSet) {
  Words<8> partials = op.read<Words<2>>(context, 1).xyxyxyxy;
  Words<8> chain = isSecondSet ? queue.hi : queue.lo;
  op.write(context, Words<2>(chain.xy));
  chain = __builtin_shufflevector(chain, partials, 2, 3, 4, 5, 6, 7, 8, 9);
  if (isSecondSet)
    queue.hi = chain;
  else
    queue.lo = chain;
  writeBytes(&context.queue, queue);
}

/// A phase with F32 partials, which leaves the second set as it is.
INLINE void advanceFirstSet(Context &context, const Operation &op,
                            Floats<kUnits> dots) {
  const Accumulators *sums = &context.sums, *queue = &context.queue;
  if (op.phase == 0)
    std::swap(sums, queue);
  auto queued = readBytes<Words<kUnits>>(&context.queue);
  queued.lo = readBytes<Words<kUnits / 2>>(queue);
  accumulate<kUnits / 2>(context, readBytes<Words<kUnits / 2>>(sums), dots.lo);
  shiftSingles(context, op, queued, /*isSecondSet=*/false);
}

/// Eight products of F143 values span only 39 bits.
INLINE void ampOfQuarters(Team team, const Operation &op) {
  auto read = [place = op.sources[0]](const Context &member, int i) {
    return kQuarters[reinterpret_cast<const uint8_t *>(
        &member.registers[place])[i]];
  };
  Floats<kUnits> dots[kNumWorkers];
  multiply<ipu::AmpType::F8, 8>(team, op.phase, read, dots);
  attemptEach(team, op, [&](Context &member, const Operation &op, int index) {
    if (member.fpFormats != (csr::kWeightsF143 | csr::kRegistersF143))
      return false;
    shiftHalves(member, op,
                addDots(member, op.phase, dots[index] * getScale(member)));
    return true;
  });
}

template <bool HasSinglePartials>
INLINE void ampOfHalves(Team team, const Operation &op) {
  // A double's digits, less those of a product and two for adding four.
  constexpr int kMostSpread = 53 - 2 * (Half::kMantissaBits + 1) - 2;
  auto read = [&](const Context &member, int i) {
    return __builtin_convertvector(widen<4>(op.read<Halves<4>>(member, 0)),
                                   Vec<double, 4>)[i];
  };
  Floats<kUnits> dots[kNumWorkers];
  multiply<ipu::AmpType::F16, 4>(team, op.phase, read, dots);
  attemptEach(team, op, [&](Context &member, const Operation &op, int index) {
    int spread = getSpread<4>(op.read<Halves<4>>(member, 0));
    if (spread + member.tile->widened.spread > kMostSpread)
      return false;
    if constexpr (HasSinglePartials)
      advanceFirstSet(member, op, dots[index]);
    else
      shiftHalves(member, op, addDots(member, op.phase, dots[index]));
    return true;
  });
}

INLINE void ampOfSingles(Team team, const Operation &op) {
  auto read = [&](const Context &member, int) {
    return Single::decode(op.get(member, 0));
  };
  Floats<kUnits> dots[kNumWorkers];
  multiply<ipu::AmpType::F32, 1>(team, op.phase, read, dots);
  attemptEach(team, op, [&](Context &member, const Operation &op, int index) {
    // A product that underflows to +0 is +0 on the tile too.
    auto bits = __builtin_bit_cast(Words<kUnits>, dots[index]);
    Floats<kUnits> size = __builtin_elementwise_abs(dots[index]);
    if (any(size > 0x1p100F || (size < 0x1p-100F && bits != 0)))
      return false;
    shiftSingles(member, op, addDots(member, op.phase, dots[index]),
                 op.phase % 2);
    return true;
  });
}

TeamHandler processor::getVectorAmpHandler(ipu::Opcode opcode) {
  switch (opcode) {
  case ipu::Opcode::F8v8hihov4amp:
    return vectorize<ampOfQuarters, /*UsesWideVectors=*/true>();
  case ipu::Opcode::F16v4hihov4amp:
    return vectorize<ampOfHalves<false>, /*UsesWideVectors=*/true>();
  case ipu::Opcode::F16v4sisoamp:
    return vectorize<ampOfHalves<true>, /*UsesWideVectors=*/true>();
  case ipu::Opcode::F32sisov2amp:
    return vectorize<ampOfSingles, /*UsesWideVectors=*/true>();
  default:
    return nullptr;
  }
}
