//===- RunWriter.h - Writes the files of a run ------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_RUNWRITER_H
#define TILE_LIB_UNIVERSE_DATASET_RUNWRITER_H

#include "FileSink.h"
#include "Integrity.h"

#include <set>

namespace tile::universe {

/// Lists the files that a new run takes over before it writes its plan.
constexpr llvm::StringLiteral kArrivalsFile = "resume/arriving.txt";

/// Holds unfinished files where the file system makes them have a name.
constexpr llvm::StringLiteral kStagingFolder = "resume/partial";

/// Checks that `path` is absent, or a directory and no link.
llvm::Error checkFolder(StringRef path);

/// Checks that `path` is absent, or a directory that holds at most what a run
/// leaves if it is stopped before its plan is in place.
llvm::Error checkIsUnused(StringRef path);

/// Holds a directory for one process. A file gets its name once it is whole,
/// and its digest is then already in the journal. Files reach the device in
/// batches: a power cut can damage only those since the last `commit`,
/// `writeLast` or `seal`.
///
/// The first failure sticks: later writes do nothing, and `getError` and `wait`
/// report it. A checkpoint therefore never lists a file that was not written.
class RunWriter : public FileSink {
public:
  /// With `isNew`, the directory must be unused, and is made if absent.
  static llvm::Expected<std::unique_ptr<RunWriter>> open(StringRef path,
                                                         bool isNew);
  ~RunWriter() override;

  void writeText(StringRef name, StringRef text) override;
  using FileSink::writeNpy;
  void writeNpy(StringRef name, const NpyHeader &header,
                const NpzWriter::Producer &producer) override;
  void writeArrays(StringRef name, const NpzWriter &arrays) override;
  void writeUnlessPresent(StringRef name, StringRef text) override;
  void noteFailure(llvm::Error error) override;
  llvm::Error getError() override;

  /// Commits, then writes a file that is itself on the device on return.
  void writeLast(StringRef name, StringRef text);
  /// The same, but waits for the device beside the caller's work.
  void seal(StringRef name, std::string text) override;

  /// Waits until all that was written or removed so far is on the device.
  llvm::Error commit();

  /// Announces files that come before the plan. If the plan never comes, the
  /// directory still counts as unused.
  void announce(ArrayRef<std::string> names);
  void copy(const RunDirectory &source, StringRef name);

  /// Removes a file, if it is there.
  void remove(StringRef name);

  /// Returns whether a file has a recorded digest, and matches it.
  bool isIntact(StringRef name);

  /// Starts the journal anew, with the digests of `names` alone.
  void keepDigests(ArrayRef<std::string> names);

  /// Writes the manifest, then removes the run's own files from resume/, and
  /// that folder if it is then empty.
  llvm::Error finish(bool hasManifest = true);

private:
  using Content = function_ref<void(llvm::raw_ostream &)>;

  RunWriter(RunDirectory directory, int lock)
      : FileSink(std::move(directory)), lock(lock) {}

  llvm::Error takeOver(bool isNew);
  llvm::Error makeFolder(StringRef folder);
  void write(StringRef name, bool isLast, Content content);
  llvm::Error tryWrite(StringRef name, bool isLast, Content content);
  llvm::Error record(StringRef name, StringRef digest);
  llvm::Error adopt(ArrayRef<std::string> names);
  llvm::Error restartJournal();
  void noteUnflushed(StringRef path);
  llvm::Error flush();
  void waitForSeal();
  llvm::Error writeManifest();

  int lock;

  std::mutex sealing;
  std::future<void> sealed;
  /// Held during a flush, so that none returns before an earlier one.
  std::mutex flushing;

  /// Guards the members below.
  std::mutex mutex;
  std::string failure;
  Digests digests;
  std::unique_ptr<llvm::raw_fd_ostream> journal;
  /// The paths of files and folders that changed since the last flush.
  std::set<std::string> unflushed;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_RUNWRITER_H
