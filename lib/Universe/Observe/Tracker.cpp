//===- Tracker.cpp - The identities of defects ----------------------------===//

#include "Tracker.h"

#include "Census.h"
#include "Ranks/Threads.h"

using namespace tile;
using namespace tile::universe;

/// The format leaves positions out of larger catalogues.
constexpr size_t maxIdentitiesWithPositions = 8'000'000;

constexpr size_t twistsPerBatch = 128;

Tracker::Tracker(const Config &config, const Geometry &geometry)
    : positions(geometry, config.getFirstTrackedFace() == 0),
      geometry(geometry), hasCuts(config.cutStep > 0),
      isChargeSigned(config.twists), firstFace(config.getFirstTrackedFace()),
      onFace(geometry.sizes.faces - firstFace, kNoIdentity),
      changes(llvm::divideCeil(onFace.size(), kFacesPerBlock)) {}

void Tracker::prepare(const Engine &engine) {
  int32_t face = firstFace;
  for (int8_t charge : engine.getClasses().readFrom<int8_t>(firstFace)) {
    if (charge)
      create({face, kNoIdentity, charge}, {-1, 0});
    ++face;
  }
}

int32_t Tracker::create(const Side &side, Moment when, int32_t parent1,
                        int32_t parent2) {
  catalogue.push_back({.charge = side.charge,
                       .birthSweep = when.sweep,
                       .birthDepth = when.depth,
                       .birthFace = side.face,
                       .lastFace = side.face,
                       .parent1 = parent1,
                       .parent2 = parent2});
  return onFace[side.face - firstFace] = catalogue.size() - 1;
}

void Tracker::end(int32_t identity, Moment when, Identity::Cause cause,
                  int32_t partner, int32_t child1, int32_t child2) {
  Identity &row = catalogue[identity];
  row.deathSweep = when.sweep;
  row.deathDepth = when.depth;
  row.cause = cause;
  row.partner = partner;
  row.child1 = child1;
  row.child2 = child2;
}

void Tracker::pair(int32_t first, int32_t second) {
  catalogue[first].partner = second;
  catalogue[second].partner = first;
}

Tracker::Event Tracker::applyTwist(Side plus, Side minus, Moment when) {
  for (const Side &side : {plus, minus})
    onFace[side.face - firstFace] = kNoIdentity;
  int32_t p = plus.identity, m = minus.identity;

  if (p == kNoIdentity && m == kNoIdentity) {
    int32_t first = create(plus, when);
    pair(first, create(minus, when));
    return Birth;
  }
  if (p == kNoIdentity || m == kNoIdentity) {
    auto [from, to] =
        m == kNoIdentity ? std::pair(plus, minus) : std::pair(minus, plus);
    if (from.charge == 0) {
      onFace[to.face - firstFace] = from.identity;
      catalogue[from.identity].lastFace = to.face;
      ++catalogue[from.identity].hops;
      return Move;
    }
    int32_t first = create(from, when, from.identity);
    int32_t second = create(to, when, from.identity);
    pair(first, second);
    end(from.identity, when, Identity::Split, kNoIdentity, first, second);
    return Split;
  }

  auto endBoth = [&](Identity::Cause cause, int32_t child1, int32_t child2) {
    end(p, when, cause, m, child1, child2);
    end(m, when, cause, p, child1, child2);
  };
  if (plus.charge == 0 && minus.charge == 0) {
    endBoth(Identity::Annihilation, kNoIdentity, kNoIdentity);
    return Annihilation;
  }
  if (plus.charge == 0 || minus.charge == 0) {
    endBoth(Identity::Fusion, create(plus.charge ? plus : minus, when, p, m),
            kNoIdentity);
    return Fusion;
  }
  int32_t first = create(plus, when, p, m);
  endBoth(Identity::Exchange, first, create(minus, when, m, p));
  return Exchange;
}

/// A twist's faces, and then their identities, lie anywhere in memory.
void Tracker::prefetch(ArrayRef<Twist> twists) const {
  SmallVector<const int32_t *, 2 * twistsPerBatch> slots;
  for (const Twist &twist : twists) {
    oph::SeamSites sites = geometry.getSites(getSeam(twist.attempt));
    if (sites.plus >= firstFace)
      llvm::append_values(slots, &onFace[sites.plus - firstFace],
                          &onFace[sites.minus - firstFace]);
  }
  for (const int32_t *slot : slots)
    __builtin_prefetch(slot);
  if (catalogue.empty())
    return;
  for (const int32_t *slot : slots) {
    const Identity *row = catalogue.data() + std::max(*slot, 0);
    __builtin_prefetch(row);
    __builtin_prefetch(reinterpret_cast<const char *>(row) +
                       offsetof(Identity, hops));
  }
}

llvm::Error Tracker::absorb(const Window &window) {
  ArrayRef<Twist> twists = window.twists;
  for (size_t first = 0; first < twists.size(); first += twistsPerBatch) {
    ArrayRef<Twist> batch = twists.drop_front(first).take_front(twistsPerBatch);
    prefetch(batch);
    if (llvm::Error error = follow(window.sweep, batch))
      return error;
  }
  return llvm::Error::success();
}

llvm::Error Tracker::follow(int64_t sweep, ArrayRef<Twist> twists) {
  for (const Twist &twist : twists) {
    oph::SeamSites sites = geometry.getSites(getSeam(twist.attempt));
    if (sites.plus < firstFace)
      continue;
    Side plus{sites.plus, onFace[sites.plus - firstFace],
              static_cast<int8_t>(twist.plus)};
    Side minus{sites.minus, onFace[sites.minus - firstFace],
               static_cast<int8_t>(twist.minus)};
    int gained = plus.charge - getCharge(plus.identity);
    int excess = gained + minus.charge - getCharge(minus.identity);
    if (isChargeSigned ? excess : getClass(excess))
      return makeError(
          "the law failed in sweep {0}: a twist took classes {1} "
          "and {2} to {3} and {4}, which identities cannot follow; "
          "conserve their sum, or pass --no-track",
          sweep, +getCharge(plus.identity), +getCharge(minus.identity),
          twist.plus, twist.minus);
    if (gained == 0)
      continue;
    if (hasCuts)
      for (const Side &side : {plus, minus})
        noteChange({static_cast<int32_t>(side.face - firstFace), twist.depth,
                    side.identity});
    ++totals[applyTwist(plus, minus,
                        {static_cast<int32_t>(sweep), twist.depth})];
  }
  return llvm::Error::success();
}

void Tracker::readIdentities(int64_t depth, int64_t first,
                             MutableArrayRef<int32_t> identities) const {
  int64_t end = first + std::ssize(identities);
  std::copy(onFace.begin() + first, onFace.begin() + end, identities.begin());
  for (int64_t block = first / kFacesPerBlock; block * kFacesPerBlock < end;
       ++block)
    for (const Change &change : llvm::reverse(changes[block]))
      if (change.depth > depth && first <= change.face && change.face < end)
        identities[change.face - first] = change.identity;
}

void Tracker::forgetBefore(int64_t depth) {
  forEachTask(changes.size(), [&](int64_t block, int) {
    std::vector<Change> &some = changes[block];
    llvm::erase_if(some,
                   [&](const Change &change) { return change.depth <= depth; });
    if (some.size() < some.capacity() / 4)
      some.shrink_to_fit();
  });
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

namespace {

struct Column {
  enum Kind { Number, Face, Link };

  llvm::StringLiteral name;
  int32_t Identity::*member;
  Kind kind;
};

} // namespace

constexpr Column wideColumns[] = {
    {"birth_sweep", &Identity::birthSweep, Column::Number},
    {"birth_depth", &Identity::birthDepth, Column::Number},
    {"death_sweep", &Identity::deathSweep, Column::Number},
    {"death_depth", &Identity::deathDepth, Column::Number},
    {"birth_face", &Identity::birthFace, Column::Face},
    {"last_face", &Identity::lastFace, Column::Face},
    {"hops", &Identity::hops, Column::Number},
    {"partner", &Identity::partner, Column::Link},
    {"parent1", &Identity::parent1, Column::Link},
    {"parent2", &Identity::parent2, Column::Link},
    {"child1", &Identity::child1, Column::Link},
    {"child2", &Identity::child2, Column::Link}};

namespace {

/// Some or all rows of the catalogue.
struct Selection {
  int64_t size() const {
    return identities ? identities->size() : catalogue.size();
  }
  const Identity &operator[](int64_t i) const {
    return catalogue[identities ? (*identities)[i] : i];
  }

  ArrayRef<Identity> catalogue;
  std::optional<ArrayRef<int32_t>> identities;
};

} // namespace

void Tracker::addColumns(NpzWriter &arrays, StringRef prefix,
                         std::optional<ArrayRef<int32_t>> identities) const {
  Selection rows{catalogue, identities};
  addColumn<uint8_t>(arrays, (prefix + "cls").str(), rows.size(),
                     [=](int64_t i) { return rows[i].charge; });
  addColumn<uint8_t>(arrays, (prefix + "cause").str(), rows.size(),
                     [=](int64_t i) { return rows[i].cause; });
  for (const Column &column : wideColumns)
    addColumn<int32_t>(
        arrays, (prefix + column.name).str(), rows.size(),
        [=, member = column.member](int64_t i) { return rows[i].*member; });
}

void Tracker::addCatalogue(NpzWriter &arrays,
                           std::optional<ArrayRef<int32_t>> identities) const {
  addColumns(arrays, "", identities);
  Selection rows{catalogue, identities};
  addColumn<uint8_t>(arrays, "tier", rows.size(), [rows, this](int64_t i) {
    return rows[i].birthFace >= geometry.sizes.internalFaces;
  });
  if (catalogue.size() > maxIdentitiesWithPositions)
    return;
  positions.addTo(arrays, "birth_xyz", rows.size(),
                  [rows](int64_t i) { return rows[i].birthFace; });
  positions.addTo(arrays, "last_xyz", rows.size(),
                  [rows](int64_t i) { return rows[i].lastFace; });
}

void Tracker::save(NpzWriter &arrays, ArrayRef<int32_t> cutDepths) const {
  int64_t faces = onFace.size(), cuts = cutDepths.size();
  addColumns(arrays, "cat_", std::nullopt);
  arrays.addBorrowed("face_id", {NpyType::of<int32_t>(), {faces}},
                     onFace.data());
  arrays.add("tracker_stats", ArrayRef(totals).vec());

  auto readCut = [this,
                  depths = cutDepths.vec()](int64_t cut, int64_t first,
                                            MutableArrayRef<int32_t> part) {
    readIdentities(depths[cut], first, part);
  };
  addRows<int32_t>(arrays, "open_cut_ids", {cuts, faces}, faces, readCut);
  addRows<int8_t>(
      arrays, "open_cut_classes", {cuts, faces}, faces,
      [=, this](int64_t cut, int64_t first, MutableArrayRef<int8_t> part) {
        std::vector<int32_t> identities(part.size());
        readCut(cut, first, identities);
        llvm::transform(identities, part.begin(),
                        [&](int32_t i) { return getCharge(i); });
      });
}

void Tracker::restoreCatalogue(ArrayReader &arrays) {
  std::vector<uint8_t> charges = arrays.read<uint8_t>("cat_cls");
  int64_t size = charges.size();
  catalogue.assign(size, {});
  for (auto [row, charge, cause] :
       llvm::zip(catalogue, charges,
                 arrays.readWithin<uint8_t>("cat_cause", {size}, 0,
                                            Identity::Exchange))) {
    row.charge = static_cast<int8_t>(charge);
    row.cause = cause;
  }
  for (const Column &column : wideColumns) {
    int64_t least = -1, greatest = std::numeric_limits<int32_t>::max();
    if (column.kind == Column::Face)
      std::tie(least, greatest) =
          std::pair(firstFace, geometry.sizes.faces - 1);
    if (column.kind == Column::Link)
      greatest = size - 1;
    for (auto [row, value] : llvm::zip(
             catalogue, arrays.readWithin<int32_t>(("cat_" + column.name).str(),
                                                   {size}, least, greatest)))
      row.*column.member = value;
  }
}

void Tracker::restore(ArrayReader &arrays, ArrayRef<int32_t> cutDepths) {
  restoreCatalogue(arrays);
  int64_t faces = onFace.size(), cuts = cutDepths.size();
  int64_t last = std::ssize(catalogue) - 1;
  onFace = arrays.readWithin<int32_t>("face_id", {faces}, kNoIdentity, last);
  llvm::copy(arrays.read<int64_t>("tracker_stats", {NumEvents}),
             totals.begin());
  std::vector<int32_t> onCuts = arrays.readWithin<int32_t>(
      "open_cut_ids", {cuts, faces}, kNoIdentity, last);
  if (arrays.hasFailed())
    return;

  // Whatever differs from the next cut changed just past this one's depth.
  for (int64_t cut = 0; cut < cuts; ++cut) {
    const int32_t *here = onCuts.data() + cut * faces;
    const int32_t *later = cut + 1 < cuts ? here + faces : onFace.data();
    for (int32_t face = 0; face < faces; ++face)
      if (here[face] != later[face])
        noteChange({face, cutDepths[cut] + 1, here[face]});
  }
}
