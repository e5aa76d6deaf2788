//===- Content.h - The parts of a run's page --------------------*- C++ -*-===//
//
// web/viewer/model.js describes the data that these functions add.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_VIEWER_CONTENT_H
#define TILE_LIB_VIEWER_CONTENT_H

#include "tile/Support/Page/Page.h"
#include "tile/Universe/RunDirectory.h"

namespace tile::viewer {

constexpr int64_t kAny = universe::ArrayReader::kAny;

/// The most that a page holds.
struct Limits {
  explicit Limits(int64_t percent);

  int64_t cuts, sweeps;
  /// Over all cuts.
  int64_t cells, defects;
  int64_t identities;
  /// For each observer.
  int64_t ticks, patchCells;
  /// In a plot or a map of dipoles: over all runs, and for each.
  int64_t seams, runSeams;
};

/// A cut of the run, or its end, as run.json lists it.
struct CutEntry {
  std::string file;
  std::optional<int64_t> depth;
  int64_t potential = 0;
  /// The defects of the screen, then of the internal tier.
  std::array<int64_t, 2> defects = {};
  /// Its place among all cuts, the end last.
  int64_t number = 0;
};

struct ObserverEntry {
  std::string file, role;
  int64_t carrier = 0;
};

/// What the viewer takes from run.json.
struct Manifest {
  int64_t level = 0, displayLevel = 0, identities = 0;
  bool tracksInternal = false, hasCharges = false;
  /// The cuts that are shown, and how many the run has. Both count the end.
  std::vector<CutEntry> cuts;
  int64_t numCuts = 0;
  std::vector<ObserverEntry> observers;
};

/// A run whose page is being made.
struct Subject {
  const universe::RunDirectory &directory;
  Manifest manifest;
  Limits limits;
};

inline int64_t countCells(int64_t level) { return int64_t(20) << 2 * level; }

/// At most `most` of the numbers below `count`, evenly spaced, with the first
/// and the last.
Column spreadOver(int64_t count, int64_t most);

llvm::Error addLoads(Page &page, const Subject &subject);
llvm::Error addDefects(Page &page, const Subject &subject);
llvm::Error addObservers(Page &page, const Subject &subject);
llvm::Error addSweeps(Page &page, const Subject &subject);

/// Adds all that the page of a matrix of dipole runs shows.
llvm::Error addDipoles(Page &page, const universe::RunDirectory &directory,
                       const Limits &limits);

} // namespace tile::viewer

#endif // TILE_LIB_VIEWER_CONTENT_H
