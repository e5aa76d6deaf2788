//===- Record.cpp - Every attempt of one sweep ----------------------------===//

#include "Record.h"

#include "Ranks/Threads.h"
#include "tile/Universe/Json.h"

using namespace tile;
using namespace tile::universe;

constexpr int64_t attemptsPerBlock = 1 << 13;

Record::Record(const Sizes &sizes, int64_t sweep, const Pcg64 &generator)
    : sweep(sweep), generator(generator), seams(sizes.seams),
      depths(sizes.seams), coins(sizes.seams), currents(sizes.seams),
      contrasts(sizes.seams), totals(sizes.seams), twists(sizes.seams),
      energies(sizes.seams) {}

void Record::absorb(const Window &window) {
  forEachBlock(
      window.size, attemptsPerBlock, [&](int64_t first, int64_t count) {
        auto fill = [&](auto &column, auto get) {
          std::ranges::transform(window.records.slice(first, count),
                                 &column[window.start + first], get);
        };
        fill(seams,
             [](const RecordedAttempt &row) { return getSeam(row.attempt); });
        fill(coins,
             [](const RecordedAttempt &row) { return getCoin(row.attempt); });
        fill(currents, std::mem_fn(&RecordedAttempt::current));
        fill(contrasts, std::mem_fn(&RecordedAttempt::contrast));
        fill(totals, std::mem_fn(&RecordedAttempt::total));
        fill(twists, std::mem_fn(&RecordedAttempt::twist));
        fill(energies, std::mem_fn(&RecordedAttempt::energy));
        fill(depths, std::mem_fn(&RecordedAttempt::depth));
      });
}

NpzWriter Record::takeArrays() {
  NpzWriter arrays;
  arrays.add("seam", std::move(seams));
  arrays.add("coin", std::move(coins));
  arrays.add("current", std::move(currents));
  arrays.add("contrast", std::move(contrasts));
  arrays.add("total", std::move(totals));
  arrays.add("twist", std::move(twists));
  arrays.add("energy", std::move(energies));
  arrays.add("depth", std::move(depths));
  return arrays;
}

llvm::Error Record::write(FileSink &writer) {
  // Records are large, so only one waits while the next is filled.
  if (llvm::Error error = writer.wait())
    return error;
  writer.writeJson(getRecordGeneratorFile(sweep), generator);
  writer.writeArraysLater(getRecordFile(sweep), takeArrays());
  return llvm::Error::success();
}
