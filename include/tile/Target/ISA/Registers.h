//===- Registers.h - Registers of the tile processor ------------*- C++ -*-===//

#ifndef TILE_TARGET_ISA_REGISTERS_H
#define TILE_TARGET_ISA_REGISTERS_H

#include <cstdint>

namespace tile::ipu {

/// Each file has 16 numbers, of which only the first few can be written.
constexpr int kNumRegisters = 16;
constexpr int kNumWritableM = 12;
constexpr int kNumWritableA = 8;
/// A worker's m12 and m13.
constexpr int kWorkerBaseRegister = 12;
constexpr int kVertexBaseRegister = 13;
/// m15 and a15, like a14:15 and a12:15, read as zero.
constexpr int kZeroRegister = 15;

constexpr int kNumWeightRegisters = 64;
constexpr int kNumAmpUnits = 16;

/// Control and status registers.
namespace csr {

/// Both contexts', through `get`.
constexpr int kPc = 0;
constexpr int kCountLow = 96;
constexpr int kCountHigh = 97;

/// The supervisor's, through `get` and `put`.
constexpr int kControl = 2;
constexpr int kTileId = 3;
/// A launch copies these three to kFpCtl, kFpNfmt and kFpScl.
constexpr int kFpIctl = 32;
constexpr int kFpInfmt = 49;
constexpr int kFpIscl = 51;
/// Worker n's is kWorkerBase0 + n.
constexpr int kWorkerBase0 = 33;
/// Where `ld64putcs` and `ld128putcs` read next.
constexpr int kCccsLoad = 80;
constexpr int kIncomingMux = 0xA0;
constexpr int kIncomingBase = 0xA4;
constexpr int kIncomingDcount = 0xA6;
constexpr int kOutgoingBase = 0xA7;

/// A worker's, through `get`. kWsr holds its number.
constexpr int kWsr = 1;
constexpr int kVertexBase = 2;
constexpr int kWorkerBase = 3;

/// A worker's, through `uget` and `uput`.
constexpr int kFpSts = 0;
constexpr int kFpClr = 1;
constexpr int kFpCtl = 2;
constexpr int kPrngSeed = 7;
constexpr int kTas = 8;
constexpr int kFpNfmt = 9;
constexpr int kFpScl = 10;

/// In kControl.
constexpr uint32_t kZeroWeights = 1 << 2;

/// Events that kFpSts records, kFpClr clears and kFpCtl makes fatal.
constexpr uint32_t kInvalid = 1 << 0;
constexpr uint32_t kDivisionByZero = 1 << 1;
constexpr uint32_t kOverflow = 1 << 2;
constexpr uint32_t kAllEvents = kInvalid | kDivisionByZero | kOverflow;

/// In kFpClr.
constexpr uint32_t kZeroAccumulators = 1 << 3;

/// In kFpCtl.
constexpr uint32_t kRoundingMode = 7 << 16;
constexpr uint32_t kStochasticRounding = 1 << 19;
constexpr uint32_t kOverflowToNan = 1 << 20;

/// In kFpNfmt: FP8 has four exponent bits if set, and five if not.
constexpr uint32_t kWeightsF143 = 1 << 0;
constexpr uint32_t kRegistersF143 = 1 << 1;

/// kFpScl holds a signed exponent of this many bits.
constexpr int kScaleBits = 6;
constexpr uint32_t kScaleMask = (1 << kScaleBits) - 1;

} // namespace csr
} // namespace tile::ipu

#endif // TILE_TARGET_ISA_REGISTERS_H
