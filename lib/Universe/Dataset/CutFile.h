//===- CutFile.h - The arrays of a cut and its entry in run.json *- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_CUTFILE_H
#define TILE_LIB_UNIVERSE_DATASET_CUTFILE_H

#include "Observe/OpenCuts.h"
#include "Observe/Tracker.h"

#include "tile/Support/Json.h"

namespace tile::universe {

/// The depth that stands for the end of the run.
constexpr int64_t kEndDepth = -1;

/// Returns the sum of the twelve loads of each carrier.
std::vector<int16_t> sumByCarrier(ArrayRef<int8_t> loads);

/// Collects a cut's file and its entry.
class CutFile {
public:
  CutFile(const Config &config, const Geometry &geometry, int64_t depth);

  void addSlice(const Slice &slice, const Band &band,
                ArrayRef<int32_t> observers);

  /// Lists the defects. `tracker` must live until the arrays are written.
  void addDefects(const Tracker &tracker);

  /// Lists the defects without identities, given the faces' charges.
  void addCharges(const Field &charges);

  NpzWriter arrays;
  Json entry;

private:
  struct Tier {
    std::string name;
    int64_t firstFace, endFace;
  };

  /// Returns the tiers that the file lists, with their tracked faces.
  SmallVector<Tier, 2> getTiers() const;

  struct Defects;

  /// Adds the defects that `find(first, count)` gives for each block of a
  /// tier's faces, and returns the columns that are left to add.
  Defects addTier(const Tier &tier,
                  function_ref<Defects(int64_t, int64_t)> find);

  const Config &config;
  const Geometry &geometry;
  int64_t depth;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_CUTFILE_H
