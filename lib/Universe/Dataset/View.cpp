//===- View.cpp - The derived files in view/ ------------------------------===//

#include "Dataset.h"

#include "Ranks/Threads.h"

#include <atomic>

using namespace tile;
using namespace tile::universe;

constexpr int64_t blockSize = 1 << 14;

static Vector3 widen(std::array<float, 3> stored) {
  return {stored[0], stored[1], stored[2]};
}

namespace {

/// The screen defects around one observer, over all cuts.
class Surroundings {
public:
  Surroundings(const Geometry &geometry, const Observers::Observer &observer)
      : carrier(observer.carrier) {
    // The format defines the reach on the stored single-precision positions.
    std::array<float, 3> own = geometry.mesh.getCentre(carrier).narrow();
    float radius = 0;
    for (int32_t cell : observer.patch) {
      std::array<float, 3> other = geometry.mesh.getCentre(cell).narrow();
      float square = 0;
      for (auto [a, b] : llvm::zip_equal(other, own))
        square += (a - b) * (a - b);
      radius = std::max(radius, std::sqrt(square));
    }
    centre = widen(own);
    leastCosine = std::cos(std::min(1.5, radius + geometry.spacing));
  }

  bool reaches(Vector3 position) const {
    return centre.dot(position) >= leastCosine;
  }

  void add(int32_t cut, int32_t identity, int8_t charge, Vector3 position) {
    cuts.push_back(cut);
    identities.push_back(identity);
    charges.push_back(charge);
    llvm::append_range(positions, position.narrow());
  }

  void moveTo(NpzWriter &arrays) {
    std::string stem = "o" + std::to_string(carrier);
    int64_t count = cuts.size();
    arrays.add(stem + "_cut", std::move(cuts));
    arrays.add(stem + "_cls", std::move(charges));
    arrays.add(stem + "_id", std::move(identities));
    arrays.add(stem + "_xyz", std::move(positions), {count, 3});
  }

private:
  int32_t carrier;
  Vector3 centre;
  double leastCosine;
  std::vector<int32_t> cuts, identities;
  std::vector<int8_t> charges;
  std::vector<float> positions;
};

/// Reads the cuts back, so that a resumed run sees the earlier ones too.
class CutSurvey {
public:
  explicit CutSurvey(const Simulation &simulation)
      : simulation(simulation), catalogue(simulation.tracker.getCatalogue()),
        seen(catalogue.size()) {
    for (const Observers::Observer &observer : simulation.observers.getAll())
      surroundings.emplace_back(simulation.geometry, observer);
  }

  void addCuts(FileSink &sink) {
    std::vector<std::vector<Near>> nearByCut(
        simulation.history.contents.cuts.size());
    if (!nearByCut.empty() && !catalogue.empty())
      findReach();
    forEachTask(nearByCut.size(), [&](int64_t cut, int) {
      sink.noteFailure(readCut(sink.getDirectory(), cut, nearByCut[cut]));
    });
    for (auto [cut, near] : llvm::enumerate(nearByCut))
      for (const auto &[place, identity, face] : std::exchange(near, {}))
        surroundings[place].add(cut, identity, catalogue[identity].charge,
                                getPosition(face));
  }

  /// Returns the identities on a cut or alive at the end, with their partners,
  /// parents and children.
  std::vector<int32_t> getIdentitiesInView() const {
    Marks inView(catalogue.size());
    forEachBlock(
        catalogue.size(), blockSize, [&](int64_t first, int64_t count) {
          for (int32_t identity : llvm::seq<int32_t>(first, first + count))
            if (const Identity &row = catalogue[identity];
                seen[identity] || row.cause == Identity::Alive)
              mark(inView, {identity, row.partner, row.parent1, row.parent2,
                            row.child1, row.child2});
        });
    // The marks lie at random, so this takes no branch on them.
    std::vector<int32_t> identities(catalogue.size() + 1);
    int32_t count = 0, identity = 0;
    for (const std::atomic<bool> &isMarked : inView) {
      identities[count] = identity++;
      count += isMarked;
    }
    identities.resize(count);
    return identities;
  }

  NpzWriter takeObserverDefects() {
    NpzWriter arrays;
    for (Surroundings &around : surroundings)
      around.moveTo(arrays);
    return arrays;
  }

private:
  using Marks = std::vector<std::atomic<bool>>;

  /// A screen defect near the observer at `place`.
  struct Near {
    int32_t place, identity, face;
  };

  static void mark(Marks &marks, ArrayRef<int32_t> identities) {
    for (int32_t identity : identities)
      if (identity != kNoIdentity)
        marks[identity].store(true, std::memory_order_relaxed);
  }

  Vector3 getPosition(int64_t face) const {
    return widen(simulation.geometry.getFacePosition(face).narrow());
  }

  void findReach() {
    const Sizes &sizes = simulation.geometry.sizes;
    isReached.resize(sizes.plaquettes);
    forEachBlock(
        sizes.plaquettes, blockSize, [&](int64_t first, int64_t count) {
          for (int64_t plaquette = first; plaquette < first + count;
               ++plaquette) {
            Vector3 position = getPosition(sizes.internalFaces + plaquette);
            isReached[plaquette] =
                llvm::any_of(surroundings, [&](const Surroundings &around) {
                  return around.reaches(position);
                });
          }
        });
  }

  llvm::Error readCut(const RunDirectory &run, int64_t cut,
                      std::vector<Near> &near) {
    const Sizes &sizes = simulation.geometry.sizes;
    ArrayReader arrays = run.readArrays(getCutFile(cut));
    auto readIdentities = [&](StringRef name) {
      std::vector<int32_t> identities = arrays.readWithin<int32_t>(
          name, {ArrayReader::kAny}, 0, std::ssize(catalogue) - 1);
      mark(seen, identities);
      return identities;
    };
    if (simulation.config.trackIntra)
      readIdentities("intra_id");
    std::vector<int32_t> identities = readIdentities("screen_id");
    std::vector<int32_t> faces =
        arrays.readWithin<int32_t>("screen_face", {std::ssize(identities)},
                                   sizes.internalFaces, sizes.faces - 1);
    for (auto [identity, face] : llvm::zip(identities, faces)) {
      if (!isReached[face - sizes.internalFaces])
        continue;
      Vector3 position = getPosition(face);
      for (auto [place, around] : llvm::enumerate(surroundings))
        if (around.reaches(position))
          near.push_back({static_cast<int32_t>(place), identity, face});
    }
    return arrays.getError();
  }

  const Simulation &simulation;
  ArrayRef<Identity> catalogue;
  Marks seen;
  std::vector<Surroundings> surroundings;
  /// For each plaquette, whether it is near any observer.
  std::vector<char> isReached;
};

} // namespace

static void writeDisplay(const Simulation &simulation, FileSink &writer) {
  int level = simulation.config.getDisplayLevel();
  std::optional<Mesh> coarse;
  if (level < simulation.config.level)
    coarse.emplace(level);
  NpzWriter arrays;
  addMesh(arrays, coarse ? *coarse : simulation.geometry.mesh, "cell_xyz");
  arrays.addScalar<int64_t>("level", level);
  writer.writeArrays("view/display.npz", arrays);
}

void universe::writeView(const Simulation &simulation, FileSink &writer) {
  CutSurvey survey(simulation);
  survey.addCuts(writer);
  if (simulation.config.hasObservers)
    writer.writeArraysLater("view/observer_defects.npz",
                            survey.takeObserverDefects());
  writer.writeText(kClassStatisticsFile, describeClasses(simulation));
  writeDisplay(simulation, writer);

  std::vector<int32_t> identities = survey.getIdentitiesInView();
  NpzWriter catalogue;
  simulation.tracker.addCatalogue(catalogue, identities);
  catalogue.add("id", identities);
  writer.writeArrays("view/catalogue.npz", catalogue);
  writer.writeJson(
      "view/view.json",
      Json{{"identities_total", std::ssize(simulation.tracker.getCatalogue())},
           {"identities_in_view", std::ssize(identities)},
           {"display_level", simulation.config.getDisplayLevel()},
           {"level", simulation.config.level}});
}
