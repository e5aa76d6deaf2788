//===- MatrixBatch.cpp - The runs of a matrix, as a batch -----------------===//

#include "Batch/Batch.h"
#include "Dataset/RunWriter.h"
#include "DipoleRun.h"
#include "ExactField.h"
#include "Run/Options.h"
#include "Verify/Comparison.h"
#include "tile/Support/UnfinishedFile.h"

#include <chrono>

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::dipoles;
using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;

/// A kill costs each run in progress at most this much work.
constexpr auto saveInterval = 5min;

/// How far a solver that was built otherwise may be off.
constexpr double solverTolerance = 1e-8;

// A run's arrays, with the copies on their way to the root; and its files,
// which took 12 to 17 bytes at levels 3 and 6.
constexpr double runBytesPerSeam = 130, diskBytesPerSeam = 24;

namespace {

class MatrixBatch : public Batch {
public:
  MatrixBatch(Matrix matrix, std::string lawPath, Law law)
      : matrix(std::move(matrix)), lawPath(std::move(lawPath)),
        law(std::move(law)), sizes(this->matrix.level) {}

  Json describe() const override {
    Json config = matrix.toJson();
    config[kLawKey] = lawPath;
    return {{"config", std::move(config)},
            {"solver", FieldSolver::describeBuild()}};
  }

  // No build can repeat the last bits of runs that several builds made.
  void inherit(const Json &stored, Json &description) const override {
    if (getText(getOptional(stored, "solver")) != FieldSolver::describeBuild())
      description["solver"] = "several builds";
  }

  int64_t size() const override { return std::ssize(matrix.members); }
  std::string getName(int64_t run) const override {
    return matrix.members[run].name;
  }
  int64_t countAttempts(int64_t run) const override {
    return matrix.members[run].config.sweeps * sizes.seams;
  }
  std::vector<std::string> getFiles(int64_t run) const override {
    return {getFile(run, kOffsetsFile), getFile(run, kArraysFile),
            getFile(run, kSummaryFile)};
  }

  llvm::Expected<Needs> estimate() override;
  llvm::Error prepare() override {
    return Stage::create(matrix).moveInto(stage);
  }
  llvm::Expected<bool> execute(const Job &job) override;
  llvm::Error summarise(FileSink &files) const override;
  void setLeniency(Comparison &files, const Json &stored) const override;

private:
  std::string getFile(int64_t run, StringRef name) const {
    return getName(run) + "/" + name.str();
  }

  Matrix matrix;
  std::string lawPath;
  Law law;
  Sizes sizes;
  std::optional<CompiledLaw> compiled;
  std::unique_ptr<Stage> stage;
};

} // namespace

llvm::Expected<Batch::Needs> MatrixBatch::estimate() {
  const Config &config = matrix.members.front().config;
  if (llvm::Error error = CompiledLaw::compile(law, config, {.series = true})
                              .moveInto(compiled))
    return error;
  Needs needs{Budget::forEngines(config, *compiled, 0)};
  needs.shared.memory +=
      FieldSolver::estimateMemory(sizes) +
      sizeof(double) * sizes.ports * (matrix.separations.size() + 1);
  double mostSampleBytes = 0;
  for (const Member &member : matrix.members) {
    double sampleBytes = Samples::estimateBytes(member);
    mostSampleBytes = std::max(mostSampleBytes, sampleBytes);
    needs.shared.disk += diskBytesPerSeam * sizes.seams + sampleBytes / 4;
  }
  needs.memoryPerRun = compiled->interface.stateBytes +
                       runBytesPerSeam * sizes.seams + 3 * mostSampleBytes;
  return needs;
}

/// The job's own rank writes this, while the run goes on.
static llvm::Error save(const DipoleRun &run, double seconds, const Job &job) {
  NpzWriter arrays;
  run.save(arrays);
  arrays.addScalar("seconds", seconds);
  const RunDirectory &directory = job.files.getDirectory();
  std::string path = directory.getPath(job.savedFile);
  auto file = UnfinishedFile::create(directory.getPath(kStagingFolder));
  std::error_code code = file.getError();
  if (file) {
    arrays.write((*file)->getStream());
    code = (*file)->publish(path, /*flushesFirst=*/true);
  }
  return addContext(llvm::errorCodeToError(code), "cannot write " + path);
}

/// Returns the seconds that the run has taken so far.
static llvm::Expected<double> begin(DipoleRun &run, const Job &job) {
  const RunDirectory &directory = job.files.getDirectory();
  if (job.savedFile.empty() || !directory.contains(job.savedFile)) {
    if (llvm::Error error = run.prepare())
      return error;
    return 0;
  }
  ArrayReader arrays = directory.readArrays(job.savedFile);
  std::vector<double> seconds = arrays.read<double>("seconds", {});
  if (llvm::Error error = run.restore(arrays))
    return error;
  return seconds.front();
}

llvm::Expected<bool> MatrixBatch::execute(const Job &job) {
  Clock::time_point started = Clock::now(), lastSave = started;
  Setting setting(matrix, *stage, matrix.members[job.run]);
  llvm::Expected<Engine> engine =
      Engine::create(*compiled, stage->geometry, /*twists=*/false);
  if (!engine)
    return engine.takeError();
  DipoleRun run(setting, *engine);
  llvm::Expected<double> earlierSeconds = begin(run, job);
  if (!earlierSeconds)
    return earlierSeconds.takeError();
  auto getSeconds = [&] {
    return *earlierSeconds +
           std::chrono::duration<double>(Clock::now() - started).count();
  };

  job.advance(run.getSweep() * sizes.seams);
  while (!run.isFinished()) {
    bool isStopped = job.isStopped();
    if (isStopped ||
        (!job.savedFile.empty() && Clock::now() - lastSave > saveInterval)) {
      if (llvm::Error error = save(run, getSeconds(), job))
        return error;
      lastSave = Clock::now();
    }
    if (isStopped)
      return false;
    if (llvm::Error error = run.runSweep())
      return error;
    job.advance(sizes.seams);
  }

  Results results = run.getResults();
  job.files.writeNpy(getFile(job.run, kOffsetsFile), setting.offsets);
  job.files.writeArrays(getFile(job.run, kArraysFile), results.makeArrays());
  Json summary = results.summarise();
  summary["seconds"] = getSeconds();
  job.files.writeJson(getFile(job.run, kSummaryFile), summary);
  return true;
}

llvm::Error MatrixBatch::summarise(FileSink &files) const {
  auto order = llvm::to_vector(llvm::seq(size()));
  std::ranges::sort(order, {}, [&](int64_t run) {
    const Member &member = matrix.members[run];
    return std::tie(member.background, member.charge, member.separation);
  });
  Json::array_t rows;
  for (int64_t run : order) {
    llvm::Expected<Json> row =
        files.getDirectory().readJson(getFile(run, kSummaryFile));
    if (!row)
      return row.takeError();
    rows.push_back(std::move(*row));
  }
  StringRef words = law.isEdited()
                        ? "custom: an edited law; inputs in matrix.json has it"
                        : "law C on x_a and x_b + b_e, with offsets b_e that "
                          "never change";
  files.writeJson(kSummaryFile, {{"law", words}, {"rows", std::move(rows)}});
  return files.getError();
}

void MatrixBatch::setLeniency(Comparison &files, const Json &stored) const {
  if (getText(getOptional(stored, "solver")) != FieldSolver::describeBuild())
    files.tolerance = solverTolerance;
  files.isExempt = [](StringRef, StringRef key) {
    return llvm::is_contained({"seconds", "rows.seconds", "law", "solver"},
                              key);
  };
}

static llvm::Expected<Law> readLaw(StringRef path, Inputs &inputs) {
  constexpr llvm::StringLiteral shipped = "dipoles.mlir";
  if (path.empty())
    return Law::parseForDipoles(
        shipped, inputs.keepShipped(shipped, Law::getDipoleText()));
  llvm::Expected<llvm::MemoryBufferRef> file = inputs.get(path);
  return file ? Law::parseForDipoles(path, file->getBuffer())
              : file.takeError();
}

static llvm::Expected<std::unique_ptr<Batch>> createMatrix(const Json &options,
                                                           Inputs &inputs) {
  Json others = options;
  std::string lawPath;
  if (others.erase(kLawKey))
    if (llvm::Error error =
            readOption(kLawKey, options.at(kLawKey), {}, lawPath))
      return error;
  llvm::Expected<Matrix> matrix = Matrix::parse(others);
  if (!matrix)
    return matrix.takeError();
  llvm::Expected<Law> law = readLaw(lawPath, inputs);
  if (!law)
    return law.takeError();
  return std::make_unique<MatrixBatch>(std::move(*matrix), std::move(lawPath),
                                       std::move(*law));
}

const BatchKind universe::kMatrixKind = {
    "dipoles",
    "matrix",
    kMatrixFile,
    "tilestack.universe.dipoles.v1",
    "L[0-9]+_[^/_]+_q-?[0-9]+_r[0-9]+(_face_axis)?",
    createMatrix};

llvm::Expected<BatchResult> universe::runDipoles(const RunRequest &request) {
  return runBatch(kMatrixKind, request);
}
