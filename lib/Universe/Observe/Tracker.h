//===- Tracker.h - The identities of defects --------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_OBSERVE_TRACKER_H
#define TILE_LIB_UNIVERSE_OBSERVE_TRACKER_H

#include "Dataset/FacePositions.h"
#include "Engine/Engine.h"
#include "tile/Universe/RunDirectory.h"

namespace tile::universe {

constexpr int32_t kNoIdentity = -1;

/// A row of the catalogue.
struct Identity {
  enum Cause : uint8_t { Alive, Annihilation, Fusion, Split, Exchange };

  int8_t charge = 0;
  uint8_t cause = Alive;
  int32_t birthSweep = -1, birthDepth = 0, deathSweep = -1, deathDepth = -1;
  int32_t birthFace = 0, lastFace = 0, hops = 0;
  int32_t partner = kNoIdentity, parent1 = kNoIdentity, parent2 = kNoIdentity;
  int32_t child1 = kNoIdentity, child2 = kNoIdentity;
};

/// Follows each defect from the twist that makes it to the twist that ends it.
class Tracker {
public:
  enum Event { Birth, Move, Annihilation, Fusion, Split, Exchange, NumEvents };
  using Totals = std::array<int64_t, NumEvents>;
  static constexpr llvm::StringLiteral kEventNames[NumEvents] = {
      "births", "moves", "annihilations", "fusions", "splits", "exchanges"};

  Tracker(const Config &config, const Geometry &geometry);

  /// Gives identities to the charges of the preparation.
  void prepare(const Engine &engine);

  /// Returns whether it follows twists on internal seams.
  bool tracksInternalFaces() const { return firstFace == 0; }

  llvm::Error absorb(const Window &window);

  ArrayRef<Identity> getCatalogue() const { return catalogue; }
  const Totals &getTotals() const { return totals; }

  /// Gives the identities on the cut at `depth`, from tracked face `first` on.
  /// That is quickest for a block of `kFacesPerBlock`.
  void readIdentities(int64_t depth, int64_t first,
                      MutableArrayRef<int32_t> identities) const;
  static constexpr int64_t kFacesPerBlock = 1 << 15;

  /// Drops the history that only cuts below `depth` would need.
  void forgetBefore(int64_t depth);

  /// Adds the catalogue's columns, for `identities` or else for all.
  void addCatalogue(NpzWriter &arrays,
                    std::optional<ArrayRef<int32_t>> identities = {}) const;

  /// Adds or restores the tracker's part of a checkpoint with these open cuts.
  void save(NpzWriter &arrays, ArrayRef<int32_t> cutDepths) const;
  void restore(ArrayReader &arrays, ArrayRef<int32_t> cutDepths);

  const FacePositions positions;

private:
  using Twist = Reported<TwistRow>;

  /// A twist of `depth` took `identity`, or none, off a tracked face.
  struct Change {
    int32_t face, depth, identity;
  };

  /// One of a twist's two faces.
  struct Side {
    int32_t face, identity;
    int8_t charge;
  };

  struct Moment {
    int32_t sweep, depth;
  };

  int8_t getCharge(int32_t identity) const {
    return identity == kNoIdentity ? 0 : catalogue[identity].charge;
  }

  void noteChange(Change change) {
    changes[change.face / kFacesPerBlock].push_back(change);
  }

  void prefetch(ArrayRef<Twist> twists) const;
  llvm::Error follow(int64_t sweep, ArrayRef<Twist> twists);
  Event applyTwist(Side plus, Side minus, Moment when);
  int32_t create(const Side &side, Moment when, int32_t parent1 = kNoIdentity,
                 int32_t parent2 = kNoIdentity);
  void end(int32_t identity, Moment when, Identity::Cause cause,
           int32_t partner, int32_t child1 = kNoIdentity,
           int32_t child2 = kNoIdentity);
  void pair(int32_t first, int32_t second);

  void addColumns(NpzWriter &arrays, StringRef prefix,
                  std::optional<ArrayRef<int32_t>> identities) const;
  void restoreCatalogue(ArrayReader &arrays);

  const Geometry &geometry;
  bool hasCuts, isChargeSigned;
  int64_t firstFace;
  std::vector<int32_t> onFace;
  std::vector<Identity> catalogue;
  Totals totals{};
  /// For each block of faces. Those of a face are in order of time, which is
  /// also the order of depth.
  std::vector<std::vector<Change>> changes;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_OBSERVE_TRACKER_H
