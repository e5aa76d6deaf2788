//===- View.cpp - The derived files in view/ ------------------------------===//

#include "Dataset.h"

#include "Ranks/Threads.h"

#include "llvm/ADT/BitVector.h"

using namespace tile;
using namespace tile::universe;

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
    for (int32_t identity : simulation.tracker.getIdentities())
      if (identity != kNoIdentity)
        seen.set(identity);
  }

  /// Reads a cut on each thread at a time, and adds them in order.
  void addCuts(FileSink &sink) {
    int64_t numCuts = simulation.history.contents.cuts.size();
    for (int64_t first = 0; first < numCuts; first += getThreadCount()) {
      std::vector<Sighting> batch(
          std::min<int64_t>(getThreadCount(), numCuts - first));
      forEachTask(batch.size(), [&](int64_t i, int) {
        sink.noteFailure(readCut(sink.getDirectory(), first + i, batch[i]));
      });
      for (auto [i, sighting] : llvm::enumerate(batch))
        add(first + i, sighting);
    }
  }

  /// Returns the identities seen, with their partners, parents and children.
  std::vector<int32_t> getIdentitiesInView() const {
    llvm::BitVector inView = seen;
    for (unsigned identity : seen.set_bits()) {
      const Identity &row = catalogue[identity];
      for (int32_t relative :
           {row.partner, row.parent1, row.parent2, row.child1, row.child2})
        if (relative != kNoIdentity)
          inView.set(relative);
    }
    return {inView.set_bits_begin(), inView.set_bits_end()};
  }

  NpzWriter takeObserverDefects() {
    NpzWriter arrays;
    for (Surroundings &around : surroundings)
      around.moveTo(arrays);
    return arrays;
  }

private:
  /// A screen defect near the observer at `place`.
  struct Near {
    int32_t place, identity;
    Vector3 position;
  };

  /// What one cut shows.
  struct Sighting {
    std::vector<int32_t> screen, intra;
    std::vector<Near> near;
  };

  llvm::Error readCut(const RunDirectory &run, int64_t cut,
                      Sighting &sighting) const {
    const Sizes &sizes = simulation.geometry.sizes;
    ArrayReader arrays = run.readArrays(getCutFile(cut));
    auto readIdentities = [&](StringRef name) {
      return arrays.readWithin<int32_t>(name, {ArrayReader::kAny}, 0,
                                        std::ssize(catalogue) - 1);
    };
    if (simulation.config.trackIntra)
      sighting.intra = readIdentities("intra_id");
    sighting.screen = readIdentities("screen_id");
    std::vector<int32_t> faces =
        arrays.readWithin<int32_t>("screen_face", {std::ssize(sighting.screen)},
                                   sizes.internalFaces, sizes.faces - 1);
    for (auto [identity, face] : llvm::zip(sighting.screen, faces)) {
      Vector3 position =
          widen(simulation.geometry.getFacePosition(face).narrow());
      for (auto [place, around] : llvm::enumerate(surroundings))
        if (around.reaches(position))
          sighting.near.push_back(
              {static_cast<int32_t>(place), identity, position});
    }
    return arrays.getError();
  }

  void add(int32_t cut, const Sighting &sighting) {
    for (int32_t identity :
         llvm::concat<const int32_t>(sighting.screen, sighting.intra))
      seen.set(identity);
    for (const auto &[place, identity, position] : sighting.near)
      surroundings[place].add(cut, identity, catalogue[identity].charge,
                              position);
  }

  const Simulation &simulation;
  ArrayRef<Identity> catalogue;
  llvm::BitVector seen;
  std::vector<Surroundings> surroundings;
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
      llvm::json::Object{
          {"identities_total", std::ssize(simulation.tracker.getCatalogue())},
          {"identities_in_view", std::ssize(identities)},
          {"display_level", simulation.config.getDisplayLevel()},
          {"level", simulation.config.level}});
}
