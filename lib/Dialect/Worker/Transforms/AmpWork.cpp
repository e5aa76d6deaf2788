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

int amp::getLeftOverRead(GemmKind kind) {
  return kWordBytes * (kind.leftOrder == LeftOrder::RowMajor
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
  bool hasRegisters = !kind.hasBias && (!kind.checksOverflow ||
                                        kind.leftOrder == LeftOrder::Grains);
  return kind.sumType == ScalarType::F16 && !kind.hasFewRows &&
         kind.panels >= kLeastPanels && hasRegisters;
}

bool amp::addsJump(GemmKind kind) {
  return kind.type == ScalarType::F32 || kind.leftOrder == LeftOrder::RowMajor;
}

SmallVector<StrideFields, kMostStrideRegisters>
amp::getStrideRegisters(GemmKind kind) {
  using enum Stride;
  Stride third = rotates(kind) ? NextRotatedRow : addsJump(kind) ? Stay : Jump;
  SmallVector<StrideFields, kMostStrideRegisters> registers = {
      {NextLeftRow, NextRow, third}};
  if (rotates(kind) || kind.hasBias)
    registers.push_back({Wrap, addsJump(kind) ? Stay : Jump, Stay});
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
        kind(kind) {
    if (kind.leftOrder == LeftOrder::RowMajor) {
      leftRow = sizes.inner * getByteSize(kind.type) / kWordBytes;
      return;
    }
    leftPanel *= sizes.rows;
    if (kind.leftOrder == LeftOrder::HalfGrains) {
      leftRow /= 2;
      leftHalf *= sizes.rows;
    }
  }

  /// The loads run two phases into the row after the last.
  int64_t getRewind() const {
    return -kNumWorkers * rows * leftRow -
           (kind.type == ScalarType::F32 ? 1 : leftHalf);
  }
  int64_t get(Stride stride) const;

  int64_t rows;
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
  int64_t resultRows = kNumWorkers * getResultRowBytes(kind) / kWordBytes;
  switch (stride) {
  case Stride::NextWord:
    return 1;
  case Stride::Stay:
    return 0;
  case Stride::Wrap:
    return -last;
  case Stride::NextLeftRow:
    return kNumWorkers * leftRow - leftHalf - 1;
  case Stride::NextRow:
    return resultRows - last;
  case Stride::NextRotatedRow:
    return resultRows + 1;
  case Stride::NextHalf:
    return leftHalf - 1;
  case Stride::Jump:
    return getRewind() + leftPanel;
  }
  llvm_unreachable("unknown stride");
}

bool worker::fitsStrides(GemmKind kind, GemmSizes sizes) {
  Path path(kind, sizes, /*worker=*/0);
  return llvm::isInt<kStrideBits>(path.get(Stride::NextLeftRow)) &&
         llvm::isInt<kStrideBits>(path.get(Stride::NextHalf));
}

WorkTable worker::getGemmWork(GemmKind kind, GemmSizes sizes) {
  assert(kind.hasFewRows == (sizes.rows < kNumWorkers) &&
         fitsStrides(kind, sizes) && "the kernel does not suit the sizes");
  int64_t rowBytes = getResultRowBytes(kind);
  auto strideRegisters = getStrideRegisters(kind);
  WorkTable table(kNumWorkers * kNumWords);
  for (int worker = 0; worker < kNumWorkers; ++worker) {
    int32_t *block = &table[worker * kNumWords];
    Path path(kind, sizes, worker);
    block[kRows] = path.rows - 1;
    block[kLeftOffset] = worker * path.leftRow * kWordBytes;
    block[kResultOffset] = (worker - sizes.rows) * rowBytes;
    block[kResultStep] = sizes.rows * rowBytes;
    block[kLeftRewind] = path.getRewind() * kWordBytes;
    block[kLeftJump] = path.get(Stride::Jump) * kWordBytes;
    block[kColumnPanels] = sizes.columns / kPanelColumns - 1;
    block[kPanelPairs] = (sizes.inner / getGrain(kind.type) - 1) / 2 - 1;
    for (auto [number, fields] : llvm::enumerate(strideRegisters))
      for (auto [field, stride] : llvm::enumerate(fields))
        block[kFirstStrides + number] |=
            (path.get(stride) & llvm::maxUIntN(kStrideBits))
            << field * kStrideBits;
  }
  return table;
}
