//===- Observers.cpp - Featured carriers, their tapes and patches ---------===//

#include "Observers.h"

#include "Dataset/Arrays.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

using namespace tile;
using namespace tile::oph;
using namespace tile::universe;

/// Returns the carriers of a run's observers, in the dataset's order.
static std::vector<int32_t> chooseObservers(const Config &config) {
  std::vector<int32_t> carriers;
  if (!config.hasObservers)
    return carriers;
  int32_t perBaseFace = 1 << 2 * config.level;
  for (int face = 0; face < kFacesPerCarrier; ++face)
    carriers.push_back((face + 1) * perBaseFace - 1);
  for (int32_t vertex = 0; vertex < kPortsPerCarrier; ++vertex) {
    // A cell passes its corner k to its child k, as that one's corner 0.
    int32_t cell = 0;
    while (!llvm::is_contained(kTemplateFaces[cell], vertex))
      ++cell;
    int32_t corner =
        llvm::find(kTemplateFaces[cell], vertex) - kTemplateFaces[cell].begin();
    cell = cell * perBaseFace + corner * (perBaseFace / 4);
    if (!llvm::is_contained(carriers, cell))
      carriers.push_back(cell);
  }
  return carriers;
}

/// The search stops at the radius and touches nothing beyond, where Boost's
/// would go on through the whole mesh.
static Observers::Observer makeObserver(const Geometry &geometry,
                                        int32_t carrier, int64_t radius) {
  Observers::Observer observer{carrier, {carrier}, {0}};
  llvm::DenseSet<int32_t> seen = {carrier};
  for (size_t i = 0;
       i < observer.patch.size() && observer.distances[i] < radius; ++i) {
    int32_t cell = observer.patch[i];
    for (int32_t seam : geometry.glueOfCarrier[cell]) {
      int32_t neighbour = geometry.getNeighbour(cell, seam);
      if (!seen.insert(neighbour).second)
        continue;
      observer.patch.push_back(neighbour);
      observer.distances.push_back(observer.distances[i] + 1);
    }
  }
  observer.placesByCell.resize(observer.patch.size());
  std::iota(observer.placesByCell.begin(), observer.placesByCell.end(), 0);
  std::ranges::sort(observer.placesByCell, {},
                    [&](int32_t place) { return observer.patch[place]; });
  return observer;
}

Observers::Observers(const Config &config, const Geometry &geometry)
    : geometry(geometry), carriers(chooseObservers(config)) {
  for (int32_t carrier : carriers)
    observers.push_back(makeObserver(geometry, carrier, config.patchRadius));
}

llvm::Error Observers::watch(Engine &engine) const {
  for (int32_t carrier : carriers)
    if (llvm::Error error =
            engine.getField(kWatchedField).write<int8_t>(carrier, {1}))
      return error;
  return llvm::Error::success();
}

void Observers::absorb(const Window &window) {
  for (const Reported<TapeRow> &row : window.tapes) {
    int32_t seam = getSeam(row.attempt);
    int64_t glueSeam = seam - geometry.sizes.internalSeams;
    SeamSites sites = geometry.getSites(seam);
    for (int end = 0; end < (glueSeam < 0 ? 1 : 2); ++end) {
      int32_t carrier = (end ? sites.b : sites.a) / kPortsPerCarrier;
      auto found = llvm::find(carriers, carrier);
      if (found == carriers.end())
        continue;
      const auto &glue = geometry.glueOfCarrier[carrier];
      int slot = glueSeam < 0 ? seam % kSeamsPerCarrier
                              : kSeamsPerCarrier +
                                    (llvm::find(glue, glueSeam) - glue.begin());
      tape.push_back(
          {static_cast<int32_t>(window.sweep),
           row.position,
           seam,
           row.depth,
           static_cast<int8_t>(found - carriers.begin()),
           static_cast<int8_t>(slot),
           static_cast<int8_t>(end),
           static_cast<int8_t>(getCoin(row.attempt)),
           static_cast<int8_t>(row.current),
           static_cast<int8_t>(row.twist),
           {static_cast<int8_t>(row.loadA), static_cast<int8_t>(row.loadB)}});
    }
  }
}

static std::vector<uint8_t> gatherLoads(ArrayRef<int32_t> cells,
                                        ArrayRef<int8_t> loads) {
  std::vector<uint8_t> gathered(cells.size() * kPortsPerCarrier);
  for (auto [i, cell] : llvm::enumerate(cells))
    std::copy_n(&loads[cell * kPortsPerCarrier], kPortsPerCarrier,
                &gathered[i * kPortsPerCarrier]);
  return gathered;
}

std::array<int, 2> Observers::getOwnPorts(const TapeEntry &entry) const {
  if (entry.slot < kSeamsPerCarrier)
    return {kTemplateSeams[entry.slot].a, kTemplateSeams[entry.slot].b};
  const SeamSites &sites =
      geometry.glue[geometry.glueOfCarrier[carriers[entry.observer]]
                                          [entry.slot - kSeamsPerCarrier]];
  if (entry.end == 0)
    return {sites.a % kPortsPerCarrier, -1};
  return {-1, sites.b % kPortsPerCarrier};
}

/// Reads cells that lie close in one go, as they may be on another rank.
static std::vector<uint8_t> readPatch(const Observers::Observer &observer,
                                      const Field &loads) {
  constexpr int32_t maxGap = 16;
  std::vector<uint8_t> gathered(observer.patch.size() * kPortsPerCarrier), run;
  auto getCell = [&](int32_t place) { return observer.patch[place]; };
  for (ArrayRef<int32_t> rest = observer.placesByCell; !rest.empty();) {
    size_t count = 1;
    while (count < rest.size() &&
           getCell(rest[count]) - getCell(rest[count - 1]) <= maxGap)
      ++count;
    int32_t first = getCell(rest[0]);
    run.resize((getCell(rest[count - 1]) + 1 - first) * kPortsPerCarrier);
    loads.read<uint8_t>(first * kPortsPerCarrier, run);
    for (int32_t place : rest.take_front(count))
      std::copy_n(&run[(getCell(place) - first) * kPortsPerCarrier],
                  kPortsPerCarrier, &gathered[place * kPortsPerCarrier]);
    rest = rest.drop_front(count);
  }
  return gathered;
}

void Observers::addCut(const Slice &slice) {
  for (Observer &observer : observers) {
    observer.cutLoads.push_back(readPatch(observer, slice.loads));
    slice.ticks.read<int32_t>(observer.carrier,
                              observer.cutTicks.emplace_back());
  }
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

constexpr std::pair<llvm::StringLiteral, int32_t TapeEntry::*> wideColumns[] = {
    {"tape_sweep", &TapeEntry::sweep},
    {"tape_pos", &TapeEntry::position},
    {"tape_seam", &TapeEntry::seam},
    {"tape_depth", &TapeEntry::depth}};

constexpr std::pair<llvm::StringLiteral, int8_t TapeEntry::*> narrowColumns[] =
    {{"tape_slot", &TapeEntry::slot},
     {"tape_end", &TapeEntry::end},
     {"tape_current", &TapeEntry::current},
     {"tape_twist", &TapeEntry::twist}};

/// Adds a column of the tape that `entries` points at.
template <typename T, typename Pointer, typename Member>
static void addTapeColumn(NpzWriter &arrays, StringRef name,
                          const Pointer &entries, Member member) {
  int64_t size = entries->size();
  addRows<T>(arrays, name, {size}, size,
             [=](int64_t, int64_t first, MutableArrayRef<T> values) {
               // A deque is slow to index.
               auto entry = entries->begin() + first;
               for (T &value : values)
                 value = static_cast<T>(+((*entry++).*member));
             });
}

static void addCutLoads(NpzWriter &arrays, StringRef name,
                        const Observers::Observer &observer) {
  int64_t ports = observer.patch.size() * kPortsPerCarrier;
  addRows<uint8_t>(
      arrays, name, {std::ssize(observer.cutLoads), ports}, ports,
      [&observer](int64_t cut, int64_t first, MutableArrayRef<uint8_t> part) {
        std::copy_n(&observer.cutLoads[cut][first], part.size(), part.begin());
      });
}

/// Appends a frame as a matrix whose columns are its axes.
static void appendFrame(std::vector<float> &matrix, const Frame &frame) {
  for (int component = 0; component < 3; ++component)
    for (Vector3 axis : {frame.tangentX, frame.tangentY, frame.normal})
      matrix.push_back(axis.narrow()[component]);
}

/// Returns each seam inside a patch as its two local ports and its number.
static std::vector<int32_t> listPatchSeams(const Geometry &geometry,
                                           ArrayRef<int32_t> patch) {
  llvm::DenseMap<int32_t, int32_t> places;
  for (auto [place, cell] : llvm::enumerate(patch))
    places[cell] = place;
  std::vector<int32_t> seams, glue, rows;
  for (int32_t cell : patch) {
    for (int seam = 0; seam < kSeamsPerCarrier; ++seam)
      seams.push_back(cell * kSeamsPerCarrier + seam);
    for (int32_t seam : geometry.glueOfCarrier[cell])
      if (int32_t other = geometry.getNeighbour(cell, seam);
          other > cell && places.contains(other))
        glue.push_back(geometry.sizes.internalSeams + seam);
  }
  llvm::sort(glue);
  for (int32_t seam : llvm::concat<int32_t>(seams, glue)) {
    SeamSites sites = geometry.getSites(seam);
    for (int32_t port : {sites.a, sites.b})
      rows.push_back(places[port / kPortsPerCarrier] * kPortsPerCarrier +
                     port % kPortsPerCarrier);
    rows.push_back(seam);
  }
  return rows;
}

void Observers::addPatch(NpzWriter &arrays, const Observer &observer) const {
  int64_t cells = observer.patch.size();
  std::vector<float> centres, frames;
  for (int32_t cell : observer.patch) {
    Frame frame = geometry.mesh.getFrame(cell);
    llvm::append_range(centres, frame.normal.narrow());
    appendFrame(frames, frame);
  }
  arrays.add("xyz", ArrayRef(centres).take_front(3).vec());
  arrays.add("frame", ArrayRef(frames).take_front(9).vec(), {3, 3});
  arrays.add("patch_cells", observer.patch);
  arrays.add("patch_dist", observer.distances);
  arrays.add("patch_cell_xyz", std::move(centres), {cells, 3});
  arrays.add("patch_frames", std::move(frames), {cells, 3, 3});
  std::vector<int32_t> seams = listPatchSeams(geometry, observer.patch);
  int64_t numSeams = seams.size() / 3;
  arrays.add("patch_seams", std::move(seams), {numSeams, 3});
}

void Observers::addTape(NpzWriter &arrays, size_t place,
                        PortLoads loads) const {
  auto own = std::make_shared<std::vector<TapeEntry>>();
  llvm::copy_if(tape, std::back_inserter(*own), [&](const TapeEntry &entry) {
    return entry.observer == static_cast<int8_t>(place);
  });
  for (auto [name, member] : wideColumns)
    addTapeColumn<int32_t>(arrays, name, own, member);
  for (auto [name, member] : narrowColumns)
    addTapeColumn<int8_t>(arrays, name, own, member);
  addTapeColumn<uint8_t>(arrays, "tape_coin", own, &TapeEntry::coin);

  std::vector<int8_t> loadsByTick;
  std::vector<float> displacements, axials;
  Vector3 axial;
  auto addTick = [&] {
    Vector3 displacement;
    for (int port = 0; port < kPortsPerCarrier; ++port)
      displacement = displacement + getPortVector(port) * loads[port];
    llvm::append_range(loadsByTick, loads);
    llvm::append_range(displacements, displacement.narrow());
    llvm::append_range(axials, axial.narrow());
  };
  addTick();
  const std::vector<Vector3> &corners = geometry.mesh.vertices;
  for (const TapeEntry &entry : *own) {
    for (auto [port, load] : llvm::zip_equal(getOwnPorts(entry), entry.loads))
      if (port >= 0)
        loads[port] = load;
    if (entry.slot < kSeamsPerCarrier) {
      const SeamSites &sites = kTemplateSeams[entry.slot];
      axial = axial + corners[sites.a].cross(corners[sites.b]) * entry.current;
    }
    addTick();
  }
  int64_t rows = own->size() + 1;
  arrays.add("loads_by_tick", std::move(loadsByTick), {rows, kPortsPerCarrier});
  arrays.add("displacement", std::move(displacements), {rows, 3});
  arrays.add("axial", std::move(axials), {rows, 3});
}

NpzWriter Observers::makeFile(size_t place, const CutDepths &depths,
                              ArrayRef<int8_t> initialLoads) const {
  const Observer &observer = observers[place];
  std::vector<uint8_t> first = gatherLoads(observer.patch, initialLoads);
  const std::vector<uint8_t> &last = observer.cutLoads.back();
  PortLoads before, after;
  std::copy_n(first.begin(), before.size(), before.begin());
  std::copy_n(last.begin(), after.size(), after.begin());
  std::vector<int32_t> cutDepths(observer.cutTicks.size(), -1);
  for (size_t cut = 0; cut + 1 < cutDepths.size(); ++cut)
    cutDepths[cut] = depths[cut];

  NpzWriter arrays;
  arrays.addScalar<int64_t>("carrier", observer.carrier);
  arrays.add("loads_initial", ArrayRef(before).vec());
  arrays.add("loads_final", ArrayRef(after).vec());
  addPatch(arrays, observer);
  arrays.add("patch_loads_initial", std::move(first));
  arrays.add("patch_loads_final", last);
  addTape(arrays, place, before);
  arrays.add("cut_depth", std::move(cutDepths));
  arrays.add("cut_ticks", observer.cutTicks);
  addCutLoads(arrays, "cut_patch_loads", observer);
  return arrays;
}

void Observers::save(NpzWriter &arrays) const {
  addTapeColumn<int32_t>(arrays, "tape_observer", &tape, &TapeEntry::observer);
  addTapeColumn<int32_t>(arrays, "tape_coin", &tape, &TapeEntry::coin);
  for (auto [name, member] : wideColumns)
    addTapeColumn<int32_t>(arrays, name, &tape, member);
  for (auto [name, member] : narrowColumns)
    addTapeColumn<int32_t>(arrays, name, &tape, member);
  for (auto [place, observer] : llvm::enumerate(observers))
    addCutLoads(arrays, "featcut_" + std::to_string(place), observer);
}

/// A checkpoint holds only the currents, which the format defines as what goes
/// from end a to end b.
void Observers::restoreTapeLoads(ArrayRef<int8_t> initialLoads) {
  std::vector<uint8_t> loads = gatherLoads(carriers, initialLoads);
  for (TapeEntry &entry : tape)
    for (auto [end, port] : llvm::enumerate(getOwnPorts(entry)))
      if (port >= 0)
        entry.loads[end] = loads[entry.observer * kPortsPerCarrier + port] +=
            end ? entry.current : -entry.current;
}

void Observers::restore(ArrayReader &arrays,
                        ArrayRef<std::vector<int32_t>> cutTicks, int64_t cuts,
                        ArrayRef<int8_t> initialLoads) {
  tape.resize(arrays.read<int32_t>("tape_observer").size());
  auto restoreColumn = [&](StringRef name, auto member, int64_t least,
                           int64_t greatest) {
    for (auto [entry, value] :
         llvm::zip(tape, arrays.readWithin<int32_t>(name, {std::ssize(tape)},
                                                    least, greatest)))
      entry.*member = value;
  };
  restoreColumn("tape_observer", &TapeEntry::observer, 0,
                std::ssize(observers) - 1);
  restoreColumn("tape_coin", &TapeEntry::coin, 0, 1);
  for (auto [name, member] : wideColumns)
    restoreColumn(name, member, INT32_MIN, INT32_MAX);
  for (auto [name, member] : narrowColumns)
    if (member == &TapeEntry::slot)
      restoreColumn(name, member, 0, kNumSlots - 1);
    else
      restoreColumn(name, member, INT8_MIN, INT8_MAX);
  if (arrays.hasFailed())
    return;
  restoreTapeLoads(initialLoads);

  for (auto [place, observer] : llvm::enumerate(observers)) {
    int64_t ports = observer.patch.size() * kPortsPerCarrier;
    std::vector<uint8_t> loads =
        arrays.read<uint8_t>("featcut_" + std::to_string(place), {cuts, ports});
    for (size_t first = 0; first < loads.size(); first += ports)
      observer.cutLoads.push_back(ArrayRef(loads).slice(first, ports).vec());
    observer.cutTicks = cutTicks[place];
  }
}
