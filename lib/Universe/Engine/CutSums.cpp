//===- CutSums.cpp - The open cuts on some carriers -----------------------===//

#include "CutSums.h"

#include "Law/Contract.h"
#include "tile/Universe/RunDirectory.h"

#include <cstring>

using namespace tile;
using namespace tile::universe;

using oph::kPortsPerCarrier;

/// How many rows of the journal ahead a cut's memory is prefetched.
constexpr size_t lookahead = 48;

llvm::Error universe::makeDepthError(int64_t sweep) {
  return makeError(
      "the law failed in sweep {0}: cuts need depths that grow with "
      "each attempt, and rise by at most {1} in a sweep",
      sweep, kMaxGrowth);
}

void CutSums::closeBefore(int64_t index) {
  cuts.erase(cuts.begin(),
             cuts.begin() + std::min(index - oldest, std::ssize(cuts)));
  oldest = index;
}

llvm::Error CutSums::openBefore(int64_t index, int64_t sweep) {
  if (index > kMaxListedFiles)
    return makeError("the depths of sweep {0} need more than a run's {1} cuts; "
                     "start again with a larger --cut-step",
                     sweep, kMaxListedFiles);
  while (getNextIndex() < index) {
    llvm::Expected<Pages> memory =
        Pages::allocate(carriers.size() * sizeof(Sum));
    if (!memory)
      return memory.takeError();
    cuts.push_back(std::move(*memory));
  }
  return llvm::Error::success();
}

llvm::Error CutSums::absorb(ArrayRef<int32_t> words, int64_t sweep) {
  size_t stride = law.journal->rowWords, rows = words.size() / stride;
  auto getRow = [stride, data = words.data()](size_t i) {
    return reinterpret_cast<const oph::JournalHeader *>(data + i * stride);
  };
  int32_t least = 0, greatest = 0;
  for (size_t i = 0; i < rows; ++i) {
    least = std::min(least, getRow(i)->newBand);
    greatest = std::max(greatest, getRow(i)->newBand);
  }
  if (least == kNoBand)
    return makeDepthError(sweep);

  SmallVector<Sum *, 32> open;
  {
    std::lock_guard guard(mutex);
    if (llvm::Error error = openBefore(greatest, sweep))
      return error;
    for (const Pages &cut : cuts)
      open.push_back(cut.get<Sum>());
  }
  // A row that is beyond all cuts prefetches in vain.
  open.push_back(nullptr);

  Sum *const *sums = open.data();
  auto getPlace = [first = oldest](int32_t band) {
    return std::max<int64_t>(band - first, 0);
  };
  int loadsAt = law.getField(kLoadField).offset,
      ticksAt = law.getField(kTicksField).offset;
  Interval own = carriers;
  for (size_t i = 0; i < rows; ++i) {
    const oph::JournalHeader &ahead =
        *getRow(std::min(i + lookahead, rows - 1));
    if (Sum *cut = sums[getPlace(std::min(ahead.oldBand, ahead.newBand))])
      __builtin_prefetch(cut + (ahead.carrier - own.begin));

    auto [carrier, oldBand, newBand] = *getRow(i);
    if (!own.contains(carrier))
      continue;
    const char *saved = reinterpret_cast<const char *>(getRow(i) + 1);
    Sum state;
    std::memcpy(&state.loads, saved + loadsAt, sizeof(state.loads));
    std::memcpy(&state.ticks, saved + ticksAt, sizeof(state.ticks));
    // All ones for a return, which subtracts: -x is (x ^ -1) + 1.
    uint32_t flip = -static_cast<uint32_t>(newBand < oldBand);
    for (int64_t place = getPlace(std::min(oldBand, newBand)),
                 end = getPlace(std::max(oldBand, newBand));
         place < end; ++place) {
      Sum sum = sums[place][carrier - own.begin];
      for (int port = 0; port < kPortsPerCarrier; ++port)
        sum.loads[port] += (state.loads[port] ^ flip) - flip;
      sum.ticks += (state.ticks ^ flip) - flip;
      sums[place][carrier - own.begin] = sum;
    }
  }
  return llvm::Error::success();
}

void CutSums::rewindLoads(int64_t cut, int64_t first, ArrayRef<int32_t> bands,
                          MutableArrayRef<char> bytes) const {
  const Sum *sums = getSums(cut, first);
  char *loads = bytes.data();
  for (int32_t band : bands) {
    Sum sum = *sums++;
    int inside = band <= cut ? -1 : 0;
    for (int port = 0; port < kPortsPerCarrier; ++port)
      loads[port] = (loads[port] & inside) + sum.loads[port];
    loads += kPortsPerCarrier;
  }
}

void CutSums::rewindTicks(int64_t cut, int64_t first, ArrayRef<int32_t> bands,
                          MutableArrayRef<char> bytes) const {
  const Sum *sums = getSums(cut, first);
  auto *ticks = reinterpret_cast<uint32_t *>(bytes.data());
  for (size_t i = 0; i < bands.size(); ++i)
    ticks[i] = (bands[i] <= cut ? ticks[i] : 0) + sums[i].ticks;
}

void CutSums::setLoads(int64_t cut, int64_t first, ArrayRef<char> bytes) {
  Sum *sums = getSums(cut, first);
  for (size_t i = 0; i < bytes.size(); i += sizeof(Sum::loads))
    std::memcpy(&sums++->loads, &bytes[i], sizeof(Sum::loads));
}

void CutSums::setTicks(int64_t cut, int64_t first, ArrayRef<char> bytes) {
  Sum *sums = getSums(cut, first);
  for (size_t i = 0; i < bytes.size(); i += sizeof(Sum::ticks))
    std::memcpy(&sums++->ticks, &bytes[i], sizeof(Sum::ticks));
}
