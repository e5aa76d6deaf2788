//===- AmpWork.cpp - The work table of a GEMM -----------------------------===//

#include "AmpWork.h"

#include "tile/Target/Layout/StorageOrder.h"
#include "tile/Target/Machine/Machine.h"

using namespace tile;
using namespace tile::worker;
using namespace tile::worker::amp;

constexpr int kStrideBits = 10;
/// The words of a left row that one panel takes.
constexpr int kGrainWords = 4;

ArrayRef<int> amp::getPhaseFlags(GemmKind kind) {
  return ipu::getAmpFlags(kind.type == ScalarType::F32   ? ipu::AmpType::F32
                          : kind.type == ScalarType::F16 ? ipu::AmpType::F16
                                                         : ipu::AmpType::F8);
}

int amp::getResultRowBytes(GemmKind kind) {
  return kPanelColumns * getByteSize(kind.sumType);
}

int amp::getResultPitch(GemmKind kind) {
  return kind.resultPanels * getResultRowBytes(kind);
}

int amp::getLeftOverRead(GemmKind kind) {
  return kWordBytes * (kind.leftOrder == LeftOrder::RowMajor || kind.numTaps
                           ? llvm::maxIntN(kStrideBits) + kGrainWords
                           : kNumWorkers * kGrainWords);
}

int amp::getNumPasses(GemmKind kind) {
  return kind.type == ScalarType::F16 && kind.sumType == ScalarType::F32 ? 2
                                                                         : 1;
}

bool amp::rotates(GemmKind kind) {
  // It saves a slot in each panel but the first, which takes two more.
  constexpr int kLeastPanels = 4;
  bool isCrowded = kind.leftOrder == LeftOrder::HalfGrains || kind.hasLongJump;
  bool hasRegisters = !kind.hasBias && !(kind.checksOverflow && isCrowded);
  return kind.sumType == ScalarType::F16 && !kind.hasFewRows && !kind.numTaps &&
         kind.panels >= kLeastPanels && hasRegisters;
}

int amp::getRowStep(GemmKind kind) {
  return kind.leftOrder == LeftOrder::RowMajor ? 1 : kNumWorkers;
}

int amp::countJumps(GemmKind kind) {
  if (kind.type == ScalarType::F32 || kind.hasLongJump || kind.numTaps)
    return 0;
  return kind.leftOrder == LeftOrder::RowMajor ? kGrainWords : 1;
}

SmallVector<StrideFields, kMostStrideRegisters>
amp::getStrideRegisters(GemmKind kind) {
  using enum Stride;
  Stride third = rotates(kind)      ? NextRotatedRow
                 : countJumps(kind) ? Jump
                                    : Stay;
  SmallVector<StrideFields, kMostStrideRegisters> registers = {
      {NextLeftRow, NextRow, third}};
  if (rotates(kind) || kind.hasBias || countJumps(kind) > 1)
    registers.push_back({Wrap, PartOfJump, Jump});
  if (kind.leftOrder == LeftOrder::HalfGrains)
    registers.push_back({NextHalf, NextRow, NextRotatedRow});
  return registers;
}

namespace {
/// One worker's way through the operands, in words.
class Path {
public:
  Path(GemmKind kind, GemmSizes sizes, int worker)
      : rows((sizes.rows + kNumWorkers - 1 - worker) / kNumWorkers),
        firstRow(worker), kind(kind) {
    if (kind.leftOrder == LeftOrder::RowMajor) {
      firstRow = sizes.rows / kNumWorkers * worker +
                 std::min<int64_t>(worker, sizes.rows % kNumWorkers);
      leftRow = sizes.inner * getByteSize(kind.type) / kWordBytes;
      return;
    }
    if (sizes.taps)
      leftRow = sizes.taps->rowStep / kWordBytes;
    leftPanel *= sizes.rows;
    if (kind.leftOrder == LeftOrder::HalfGrains) {
      leftRow /= 2;
      leftHalf *= sizes.rows;
    }
  }

  /// The loads run two phases into the row after the last.
  int64_t getRewind() const {
    return -getRowStep(kind) * rows * leftRow -
           (kind.type == ScalarType::F32 ? 1 : leftHalf);
  }
  int64_t getJump() const { return getRewind() + leftPanel; }
  int64_t get(Stride stride) const;

  int64_t rows, firstRow;
  /// The distances between the left operand's rows, between the halves of a
  /// grain, and between grains.
  int64_t leftRow = kGrainWords, leftHalf = kGrainWords / 2,
          leftPanel = kGrainWords;

private:
  GemmKind kind;
};
} // namespace

int64_t Path::get(Stride stride) const {
  int64_t last = getPhaseFlags(kind).size() - 1;
  int64_t resultRows = getRowStep(kind) * getResultPitch(kind) / kWordBytes;
  switch (stride) {
  case Stride::NextWord:
    return 1;
  case Stride::Stay:
    return 0;
  case Stride::Wrap:
    return -last;
  case Stride::NextLeftRow:
    return getRowStep(kind) * leftRow - leftHalf - 1;
  case Stride::NextRow:
    return resultRows - last;
  case Stride::NextRotatedRow:
    return resultRows + 1;
  case Stride::NextHalf:
    return leftHalf - 1;
  case Stride::PartOfJump:
    return getJump() / kGrainWords;
  case Stride::Jump:
    return getJump() - (countJumps(kind) - 1) * get(Stride::PartOfJump);
  }
  llvm_unreachable("unknown stride");
}

GemmKind worker::specialize(GemmKind kind, GemmSizes sizes) {
  int64_t panels = sizes.inner / getGrain(kind.type);
  kind.panels = std::min(panels, 4 + panels % 2);
  if (sizes.taps) {
    kind.numTaps = sizes.taps->offsets.size();
    kind.hasPlanes = panels > kind.numTaps;
    kind.panels = std::min(kind.panels, 2);
  }
  kind.hasFewRows = sizes.rows < kNumWorkers;
  // No worker has more rows than the first, and the last stride takes the rest.
  kind.hasLongJump =
      kind.leftOrder == LeftOrder::RowMajor &&
      !llvm::isInt<kStrideBits>(
          Path(kind, sizes, /*worker=*/0).get(Stride::PartOfJump) -
          kGrainWords);
  return kind;
}

bool worker::fitsStrides(GemmKind kind, GemmSizes sizes) {
  Path path(kind, sizes, /*worker=*/0);
  return llvm::isInt<kStrideBits>(path.get(Stride::NextLeftRow)) &&
         llvm::isInt<kStrideBits>(path.get(Stride::NextHalf)) &&
         llvm::isInt<kStrideBits>(path.get(Stride::NextRotatedRow));
}

WorkTable worker::getGemmWork(GemmKind kind, GemmSizes sizes) {
  assert(kind == specialize(kind, sizes) && fitsStrides(kind, sizes) &&
         "the kernel does not suit the sizes");
  int64_t resultStep =
      getResultRowBytes(kind) * (kind.resultPanels > 1 ? 1 : sizes.rows);
  auto strideRegisters = getStrideRegisters(kind);
  WorkTable table(kNumWorkers * getNumWords(kind));
  for (int worker = 0; worker < kNumWorkers; ++worker) {
    int32_t *block = &table[worker * getNumWords(kind)];
    Path path(kind, sizes, worker);
    block[kRows] = path.rows - 1;
    block[kLeftOffset] = path.firstRow * path.leftRow * kWordBytes;
    block[kResultOffset] = path.firstRow * getResultPitch(kind) - resultStep;
    block[kResultStep] = resultStep;
    block[kLeftRewind] = path.getRewind() * kWordBytes;
    block[kLeftJump] = path.getJump() * kWordBytes;
    block[kColumnPanels] = sizes.columns / kPanelColumns - 1;
    block[kPanelPairs] = (sizes.inner / getGrain(kind.type) - 1) / 2 - 1;
    if (sizes.taps) {
      block[kPlaneStep] = sizes.taps->planeStep;
      block[kPlanes] = sizes.inner / getGrain(kind.type) / kind.numTaps - 2;
      llvm::copy(llvm::reverse(sizes.taps->offsets), block + kTapOffsets);
    }
    for (auto [number, fields] : llvm::enumerate(strideRegisters))
      for (auto [field, stride] : llvm::enumerate(fields))
        block[kFirstStrides + number] |=
            (path.get(stride) & llvm::maxUIntN(kStrideBits))
            << field * kStrideBits;
  }
  return table;
}
