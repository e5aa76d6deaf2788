//===- Observers.h - Featured carriers, their tapes and patches -*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_OBSERVE_OBSERVERS_H
#define TILE_LIB_UNIVERSE_OBSERVE_OBSERVERS_H

#include "OpenCuts.h"

namespace tile::universe {

/// An attempt on one of an observer's 33 seams.
struct TapeEntry {
  int32_t sweep, position, seam, depth;
  int8_t observer, slot, end, coin, current, twist;
  /// The loads of the seam's ends after the attempt, as the law reports them.
  std::array<int8_t, 2> loads;
};

using PortLoads = std::array<int8_t, oph::kPortsPerCarrier>;

/// The tape slots: a carrier's own seams, then its glue seams.
constexpr int kNumSlots = oph::kSeamsPerCarrier + 3;

class Observers {
public:
  struct Observer {
    int32_t carrier;
    /// The carriers near it, breadth first, and their distances.
    std::vector<int32_t> patch;
    std::vector<int16_t> distances;
    /// The places in the patch, by rising cell.
    std::vector<int32_t> placesByCell;
    /// The patch's loads and the own clock on each closed cut.
    std::vector<std::vector<uint8_t>> cutLoads;
    std::vector<int32_t> cutTicks;
  };

  Observers(const Config &config, const Geometry &geometry);

  ArrayRef<int32_t> getCarriers() const { return carriers; }
  ArrayRef<Observer> getAll() const { return observers; }

  /// Marks the observers in the law's `watched` field.
  llvm::Error watch(Engine &engine) const;

  void absorb(const Window &window);

  /// Adds a row for a closed cut or, last of all, for the end.
  void addCut(const Slice &slice);

  /// Returns an observer's file, once the end has been added.
  NpzWriter makeFile(size_t place, const CutDepths &depths,
                     ArrayRef<int8_t> initialLoads) const;

  void save(NpzWriter &arrays) const;

  /// `cutTicks` has a list for each observer, of `cuts` entries.
  void restore(ArrayReader &arrays, ArrayRef<std::vector<int32_t>> cutTicks,
               int64_t cuts, ArrayRef<int8_t> initialLoads);

private:
  /// Returns the observer's port at each end of an entry's seam, or -1.
  std::array<int, 2> getOwnPorts(const TapeEntry &entry) const;

  void restoreTapeLoads(ArrayRef<int8_t> initialLoads);

  void addPatch(NpzWriter &arrays, const Observer &observer) const;
  void addTape(NpzWriter &arrays, size_t place, PortLoads loads) const;

  const Geometry &geometry;
  std::vector<int32_t> carriers;
  std::vector<Observer> observers;
  /// All tapes, merged in schedule order.
  std::deque<TapeEntry> tape;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_OBSERVE_OBSERVERS_H
