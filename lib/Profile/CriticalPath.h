//===- CriticalPath.h - The samples that make a call as long ----*- C++ -*-===//

#ifndef TILE_LIB_PROFILE_CRITICALPATH_H
#define TILE_LIB_PROFILE_CRITICALPATH_H

#include "Summary.h"

#include <map>

namespace tile::profile {

/// Keeps, for each exchange, the samples of the tile that came to it last. The
/// names in them must outlive it.
class CriticalPath {
public:
  void addTile(ArrayRef<Sample> samples);
  bool empty() const { return numTiles == 0; }
  Summary summarize(Facts facts) const;

private:
  struct Stretch {
    int64_t slack;
    std::vector<Sample> samples;
  };

  /// By phase and by the number of its earlier runs. What follows the last
  /// exchange has the phase -1.
  std::map<std::pair<int64_t, int64_t>, Stretch> slowest;
  int64_t cycles = 0, numTiles = 0;
};

} // namespace tile::profile

#endif // TILE_LIB_PROFILE_CRITICALPATH_H
