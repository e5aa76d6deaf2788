//===- Schedule.cpp - The attempts of each sweep --------------------------===//

#include "Schedule.h"

#include "Dataset/FileSink.h"

using namespace tile;
using namespace tile::universe;

/// A thread takes longer to start than a smaller block takes to draw.
constexpr int64_t minBlockForThread = 1 << 15;

// The first block of a sweep also pays for skipping the sweep's other seams. At
// a sixth of a sweep, running the block before it takes longer than that.
int64_t Schedule::getBlockSize(const Sizes &sizes) {
  return std::min(sizes.seams, std::max<int64_t>(1 << 20, sizes.seams / 6));
}

Schedule::Schedule(const Sizes &sizes, SweepRange sweeps,
                   const Pcg64 &generator)
    : seams(sizes.seams), blockSize(getBlockSize(sizes)), sweep(sweeps.begin),
      endSweep(sweeps.end), generator(generator), coinSource(generator) {
  if (sweep < endSweep)
    startDrawing(0);
}

void Schedule::startDrawing(int64_t position) {
  drawn = std::async(blockSize < minBlockForThread ? std::launch::deferred
                                                   : getLaunchPolicy(),
                     &Schedule::draw, this, position);
}

/// A sweep draws all its seams and then all its coins. Some draws of seams are
/// rejected, so only drawing them all tells where the coins start.
void Schedule::draw(int64_t position) {
  next.resize(std::min(blockSize, seams - position));
  if (position == 0)
    seamSource = coinSource;
  seamSource.drawBelow(seams, next);
  if (position == 0) {
    coinSource = seamSource;
    coinSource.skipBelow(seams, seams - next.size());
  }
  uint32_t buffer[2048];
  for (MutableArrayRef<uint32_t> rest = next; !rest.empty();) {
    auto coins = MutableArrayRef(buffer).take_front(rest.size());
    coinSource.draw(coins);
    for (size_t i = 0; i < coins.size(); ++i)
      rest[i] = 2 * rest[i] + (coins[i] >> 31);
    rest = rest.drop_front(coins.size());
  }
}

llvm::Error
Schedule::runSweep(function_ref<llvm::Error(const Chunk &)> consume) {
  assert(sweep < endSweep);
  Pcg64 atEnd;
  for (int64_t position = 0; position < seams;) {
    drawn.get();
    std::swap(current, next);
    atEnd = coinSource;
    int64_t following = position + current.size();
    if (following < seams || sweep + 1 < endSweep)
      startDrawing(following % seams);
    for (ArrayRef<uint32_t> rest = current; !rest.empty();) {
      Chunk chunk{rest.take_front(oph::kMaxChunk), sweep, position};
      if (llvm::Error error = consume(chunk))
        return error;
      rest = rest.drop_front(chunk.attempts.size());
      position += chunk.attempts.size();
    }
  }
  generator = atEnd;
  ++sweep;
  return llvm::Error::success();
}
