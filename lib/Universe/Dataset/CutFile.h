//===- CutFile.h - The arrays of a cut and its entry in run.json *- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_CUTFILE_H
#define TILE_LIB_UNIVERSE_DATASET_CUTFILE_H

#include "Observe/OpenCuts.h"
#include "Observe/Tracker.h"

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

  /// Lists the defects, given the identity on each tracked face.
  void addDefects(ArrayRef<int32_t> onFace, ArrayRef<Identity> catalogue);

  /// Lists the defects without identities, given each tracked face's charge.
  void addCharges(ArrayRef<int8_t> onFace);

  NpzWriter arrays;
  llvm::json::Object entry;

private:
  struct Tier {
    std::string name;
    int64_t firstFace, endFace;
  };

  /// Returns the tiers that the file lists, with their tracked faces.
  SmallVector<Tier, 2> getTiers() const;

  /// Returns the tier's faces that do not hold `empty`.
  template <typename T>
  std::vector<int32_t> findFaces(const Tier &tier, ArrayRef<T> onFace,
                                 T empty) const;

  void addTier(const Tier &tier, std::vector<int32_t> faces,
               std::vector<int8_t> charges);

  const Config &config;
  const Geometry &geometry;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_CUTFILE_H
