//===- Record.cpp - Every attempt of one sweep ----------------------------===//

#include "Record.h"

#include "tile/Universe/Json.h"

using namespace tile;
using namespace tile::universe;

llvm::Error universe::checkAllRecorded(const Chunk &chunk,
                                       ArrayRef<RecordRow> rows) {
  if (rows.size() == chunk.attempts.size())
    return llvm::Error::success();
  return makeError("the law failed in sweep {0}: it must emit \"record\" for "
                   "every attempt while oph.recording is true",
                   chunk.sweep);
}

Record::Record(const Sizes &sizes, int64_t sweep, const Pcg64 &generator)
    : sweep(sweep), generator(generator), seams(sizes.seams),
      depths(sizes.seams), coins(sizes.seams), currents(sizes.seams),
      contrasts(sizes.seams), totals(sizes.seams), twists(sizes.seams),
      energies(sizes.seams) {}

llvm::Error Record::absorb(const Chunk &chunk, ArrayRef<RecordRow> rows) {
  auto fill = [&](auto &column, auto get) {
    llvm::transform(rows, column.begin() + chunk.start, get);
  };
  fill(seams,
       [&](const RecordRow &row) { return chunk.getSeam(row.position); });
  fill(coins,
       [&](const RecordRow &row) { return chunk.getCoin(row.position); });
  fill(currents, [](const RecordRow &row) { return row.current; });
  fill(contrasts, [](const RecordRow &row) { return row.contrast; });
  fill(totals, [](const RecordRow &row) { return row.total; });
  fill(twists, [](const RecordRow &row) { return row.twist; });
  fill(energies, [](const RecordRow &row) { return row.energy; });
  fill(depths, [](const RecordRow &row) { return row.depth; });
  return checkAllRecorded(chunk, rows);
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
