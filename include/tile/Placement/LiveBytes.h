//===- LiveBytes.h - How full each tile is at each step ---------*- C++ -*-===//

#ifndef TILE_PLACEMENT_LIVEBYTES_H
#define TILE_PLACEMENT_LIVEBYTES_H

#include "tile/Placement/Program.h"

namespace tile {

/// Tells, before placement, whether buffers can live longer without putting it
/// at risk. It borrows only the program's buffers.
class LiveBytes {
public:
  explicit LiveBytes(const Program &program);

  /// Whether all of `buffers` can also be live at `step`: tiles then stay well
  /// below either their capacity or the program's present peak, or gain next
  /// to nothing.
  bool canExtend(ArrayRef<unsigned> buffers, int step) const;
  void extend(ArrayRef<unsigned> buffers, int step);

private:
  /// The steps that `buffer` would gain by being live at `step`.
  Program::Lifetime getExtension(unsigned buffer, int step) const;
  void addBuffer(unsigned buffer, MutableArrayRef<int64_t> tiles,
                 int sign = 1) const;

  ArrayRef<Program::Buffer> buffers;
  std::vector<Program::Lifetime> lifetimes;
  /// By step and by tile.
  std::vector<std::vector<int64_t>> bytes;
  int64_t limit = 0;
};

} // namespace tile

#endif // TILE_PLACEMENT_LIVEBYTES_H
