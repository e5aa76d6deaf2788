//===- Budget.cpp - Whether work fits in memory and on disk ---------------===//
//
// The factors are sizes of our own structures, or were measured on runs of the
// shipped laws at levels 5 to 9. Disk factors are after compression.
//
//===----------------------------------------------------------------------===//

#include "Budget.h"

#include "Dataset/Increment.h"
#include "Engine/Buckets.h"
#include "Observe/OpenCuts.h"
#include "Observe/Record.h"
#include "Observe/Series.h"
#include "Ranks/Threads.h"
#include "tile/Universe/Ranks.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <sys/resource.h>

using namespace tile;
using namespace tile::universe;
namespace fs = llvm::sys::fs;

/// The program itself, and the buffers of a thread.
constexpr double fixedMemory = 70e6, threadMemory = 4e6;
constexpr double meshBytesPerCarrier = 64;
/// What every rank keeps of all plaquettes and glue seams.
constexpr double screenBytesPerCarrier = 14;
/// Mostly the releases of the first sweep.
constexpr double reportBytesPerAttempt = 4;
constexpr double depthPerSweep = 22;
constexpr double tapeRowsPerSweep = 32 * 33;

/// The deepest port is at most about this far ahead of the shallowest.
constexpr int64_t depthSpread = 320;

/// Returns the ranks that share this machine's memory.
static double countRanksHere() {
  return std::min(getEngineRanks(), getRanksOnMachine());
}

/// Returns the part of what is spread over the ranks that this machine holds.
static double getShareHere() { return countRanksHere() / getEngineRanks(); }

Budget Budget::forEngines(const Config &config, const CompiledLaw &law,
                          int engines) {
  Sizes sizes = config.getSizes();
  double window =
      Grain::choose(sizes, law.interface, getEngineRanks()).getWindowSize();
  double spread = law.interface.stateBytes +
                  (sizeof(PlacedAttempt) + reportBytesPerAttempt) * window;
  double eachRank =
      fixedMemory + threadMemory * getThreadCount() +
      (meshBytesPerCarrier + engines * screenBytesPerCarrier) * sizes.carriers;
  double records = law.recipe.settings.outputs.records
                       ? sizeof(RecordedAttempt) * window
                       : 0;
  // The root keeps the first loads.
  return {engines * spread * getShareHere() + eachRank * countRanksHere() +
          records + sizes.ports};
}

void Budget::addRecords(const Sizes &sizes, int64_t sweeps) {
  memory += std::min<int64_t>(sweeps, 2) * Record::kAttemptBytes * sizes.seams;
  disk += sweeps * (6.5 * sizes.seams + 8192);
}

static int64_t countRecords(const Config &config, SweepRange run) {
  std::vector<SweepRange> ranges = config.recordRanges;
  std::ranges::sort(ranges, {}, &SweepRange::begin);
  int64_t count = 0;
  for (auto [begin, end] : ranges) {
    count += std::max<int64_t>(0, std::min(end, run.end) -
                                      std::max(begin, run.begin));
    run.begin = std::max(run.begin, end);
  }
  return count;
}

Budget Budget::forRun(const RunPlan &plan, const CompiledLaw &law,
                      int64_t firstSweep) {
  const Config &config = plan.config;
  Sizes sizes = config.getSizes();
  auto carriers = static_cast<double>(sizes.carriers);
  int64_t end = plan.getEndSweep(), sweeps = end - firstSweep;
  CutDepths depths(config);
  auto countCuts = [&](double depth) -> double {
    return depths.empty() ? 0 : depths.getBand(depth);
  };
  double allCuts = countCuts(depthPerSweep * end);
  double newCuts = allCuts - countCuts(depthPerSweep * firstSweep) + 1;
  double openCuts = countCuts(std::min<double>(depthSpread, 50 * end));
  int64_t every = config.checkpointEvery ? config.checkpointEvery : end + 1;
  int64_t later = end / every - firstSweep / every + (end % every != 0);
  // The checkpoint of the preparation is mostly zeros.
  double checkpoints = later + 0.3;

  double faces = sizes.faces - config.getFirstTrackedFace();
  double identities =
      config.hasRegister ? faces * (config.trackIntra ? 0.5 : 1.2) : 0;
  double observers = config.hasObservers ? 32 : 0;
  double patchPorts =
      observers * oph::kPortsPerCarrier *
      std::min(carriers,
               1.5 * config.patchRadius * (config.patchRadius + 1) + 1);
  double tapeRows = observers ? tapeRowsPerSweep * end : 0;

  Budget budget = forEngines(config, law, 1);
  budget.addRecords(sizes, countRecords(config, {firstSweep, end}));
  budget.memory += 16 * carriers * openCuts * getShareHere() + 8 * faces +
                   130 * identities + patchPorts * (allCuts + 3) +
                   26 * tapeRows + 350.0 * end + 4000 * allCuts;

  bool isFull = config.level <= config.fullCutLevel;
  double displayed = Sizes(config.getDisplayLevel()).carriers;
  double cutBytes =
      8192 + 0.7 * displayed + (isFull ? 4 * carriers : 0) + 1.3 * faces;
  double tableBytes = 0.25 * patchPorts * allCuts + 8 * tapeRows + 60.0 * end;
  double checkpointBytes = 16384 + 50 * carriers + 20 * identities + faces;
  // The first checkpoints hold the tables so far; all increments together, and
  // the last checkpoint, hold them once.
  double tableCopies = later > kNumWholeCheckpoints ? 2 : 1;
  for (int64_t i = firstSweep / every + 1;
       i < kNumWholeCheckpoints && i * every < end; ++i)
    tableCopies += static_cast<double>(i * every) / end;
  budget.disk += newCuts * cutBytes + checkpoints * checkpointBytes +
                 tableCopies * (tableBytes + 1200 * allCuts) + tableBytes +
                 20 * tapeRows + 10 * patchPorts + 80 * identities +
                 18 * carriers + 60 * displayed +
                 (config.twists ? 2 * sizes.seams : 0);
  budget.files = allCuts + countRecords(config, {0, end}) + later;
  if (config.seriesEvery > 0) {
    double bytes = Series::getSnapshotBytes(config);
    int64_t perBlock = std::min(every, sweeps) / config.seriesEvery + 1;
    int64_t snapshots = sweeps / config.seriesEvery;
    double block = bytes * perBlock;
    budget.memory += 2 * std::min<double>(block, Series::kBlockBytes + bytes);
    budget.disk += 0.3 * bytes * snapshots;
    budget.files += std::min(later, snapshots);
  }
  return budget;
}

/// Returns the number that follows `key` in a file of the kernel's.
static std::optional<double> readNumber(const llvm::Twine &path,
                                        StringRef key) {
  auto file = llvm::MemoryBuffer::getFileAsStream(path);
  if (!file)
    return std::nullopt;
  StringRef text = (*file)->getBuffer();
  size_t at = text.find(key);
  uint64_t number = 0;
  if (at == StringRef::npos ||
      text.drop_front(at + key.size()).ltrim().consumeInteger(10, number))
    return std::nullopt;
  return number;
}

/// Returns the least of what the system, the container and `ulimit` allow.
static double getAvailableMemory() {
  double available = std::numeric_limits<double>::infinity();
  double resident =
      1024 * readNumber("/proc/self/status", "VmRSS:").value_or(0);
  if (std::optional<double> free = readNumber("/proc/meminfo", "MemAvailable:"))
    available = 1024 * *free + resident;
  if (auto groups = llvm::MemoryBuffer::getFileAsStream("/proc/self/cgroup")) {
    StringRef group =
        (*groups)->getBuffer().split("0::").second.split('\n').first;
    for (; !group.empty(); group = llvm::sys::path::parent_path(group))
      if (auto limit = readNumber("/sys/fs/cgroup" + group + "/memory.max", ""))
        available = std::min(available, *limit);
  }
  for (auto [resource, key] :
       {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit;
    double used = 1024 * readNumber("/proc/self/status", key).value_or(0);
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      available = std::min(available, limit.rlim_cur - used + resident);
  }
  return available;
}

static std::optional<double> getAvailableDisk(StringRef out) {
  llvm::SmallString<128> path(out);
  if (fs::make_absolute(path))
    return std::nullopt;
  for (StringRef folder = path; !folder.empty();
       folder = llvm::sys::path::parent_path(folder))
    if (llvm::ErrorOr<fs::space_info> space = fs::disk_space(folder))
      return space->available;
  return std::nullopt;
}

static std::string formatBytes(double bytes) {
  if (bytes < 1e9)
    return llvm::formatv("{0:f1} MB", bytes / 1e6);
  return llvm::formatv("{0:f1} GB", bytes / 1e9);
}

double Budget::getSpareMemory() const { return getAvailableMemory() - memory; }

llvm::Error Budget::check(StringRef out) const {
  SmallVector<std::string> shortages;
  auto require = [&](double needed, double available, const llvm::Twine &what) {
    if (needed > available)
      shortages.push_back(
          llvm::formatv("about {0} of {1}, where {2} is available",
                        formatBytes(needed), what, formatBytes(available)));
  };
  require(memory, getAvailableMemory(), "memory");
  if (std::optional<double> available = getAvailableDisk(out))
    require(disk, *available, "disk for " + out);
  if (files > kMaxListedFiles)
    shortages.push_back(
        llvm::formatv("about {0:f0} cuts, records, series blocks and "
                      "checkpoints, where a run may have {1}",
                      files, kMaxListedFiles));
  if (shortages.empty())
    return llvm::Error::success();
  return makeError("this needs {0}", llvm::join(shortages, ", and "));
}
