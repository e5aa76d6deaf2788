//===- Batch.h - Independent runs that share a directory --------*- C++ -*-===//
//
// A matrix of dipoles and an ensemble are both batches. Each says what its runs
// do; this folder spreads them over threads and ranks, stores them, resumes
// them and verifies them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_UNIVERSE_BATCH_BATCH_H
#define TILE_LIB_UNIVERSE_BATCH_BATCH_H

#include "Inputs.h"
#include "Run/Budget.h"
#include "tile/Universe/Universe.h"

namespace tile::universe {

class Comparison;

/// One run of a batch, on the thread that does it.
struct Job {
  bool isStopped() const { return stop && *stop; }

  int64_t run;
  FileSink &files;
  /// Is told of the attempts that are made.
  function_ref<void(int64_t)> advance;
  const std::atomic<bool> *stop = nullptr;
  /// Where the run may save itself, and go on from; empty if it is verified.
  std::string savedFile{};
};

class Batch {
public:
  /// What a process needs, and the further memory for each run in progress.
  struct Needs {
    Budget shared;
    double memoryPerRun = 0;
  };

  virtual ~Batch() = default;

  /// Returns the options as `config`, and what else the description holds.
  virtual Json describe() const = 0;

  /// Erases the options of `stored` that a resume may change to this batch's.
  virtual void allowChanges(Json & /*stored*/) const {}

  /// Adds to `description` what the runs that a resume keeps need of `stored`.
  virtual void inherit(const Json & /*stored*/, Json & /*description*/) const {}

  virtual int64_t size() const = 0;
  virtual std::string getName(int64_t run) const = 0;
  virtual int64_t countAttempts(int64_t run) const = 0;

  /// A run is done once these files are intact. If it has none, only executing
  /// it tells.
  virtual std::vector<std::string> getFiles(int64_t run) const = 0;

  /// These two come before any run, in this order.
  virtual llvm::Expected<Needs> estimate() = 0;
  virtual llvm::Error prepare() { return llvm::Error::success(); }

  /// Gives the run's files to the job, unless it is stopped first, and returns
  /// whether it did. Any threads may call these at once.
  virtual llvm::Expected<bool> execute(const Job &job) = 0;
  virtual llvm::Error check(const Job &job, Comparison & /*files*/) {
    return execute(job).takeError();
  }

  /// Writes what follows from the stored files of all runs.
  virtual llvm::Error summarise(FileSink &files) const = 0;

  /// Lets `files` pass over timings and free text, given the description that
  /// is stored.
  virtual void setLeniency(Comparison &files, const Json &stored) const = 0;
};

struct BatchKind {
  /// The command that makes such a batch, and what messages call it.
  llvm::StringLiteral command, noun;
  /// The file that describes it, and that file's format.
  llvm::StringLiteral file, schema;
  /// A regular expression for the names that its runs may have.
  llvm::StringLiteral runNames;
  /// Checks all options. `inputs` must outlive the batch.
  llvm::Expected<std::unique_ptr<Batch>> (*create)(const Json &options,
                                                   Inputs &inputs);
};

extern const BatchKind kMatrixKind, kEnsembleKind;

/// Every rank must make these calls together.
llvm::Expected<BatchResult> runBatch(const BatchKind &kind,
                                     const RunRequest &request);
llvm::Expected<Verdict> verifyBatch(const BatchKind &kind, StringRef path,
                                    llvm::raw_ostream &progress);
/// Returns null unless the directory at `path` holds a batch.
const BatchKind *findBatchKind(StringRef path);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_BATCH_BATCH_H
