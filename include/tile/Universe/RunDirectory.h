//===- RunDirectory.h - Reads the files of a run ----------------*- C++ -*-===//

#ifndef TILE_UNIVERSE_RUNDIRECTORY_H
#define TILE_UNIVERSE_RUNDIRECTORY_H

#include "tile/Universe/ArrayReader.h"
#include "tile/Universe/RunPlan.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tile::universe {

constexpr llvm::StringLiteral kSchema = "oph.universe.run.v2";
constexpr llvm::StringLiteral kRunFile = "run.json";
constexpr llvm::StringLiteral kManifestFile = "MANIFEST.sha256";
constexpr llvm::StringLiteral kCardFile = "README.md";
constexpr llvm::StringLiteral kEndFile = "cuts/end.npz";

/// These take the place of run.json in a matrix of dipoles and in an ensemble.
constexpr llvm::StringLiteral kMatrixFile = "matrix.json";
constexpr llvm::StringLiteral kEnsembleFile = "ensemble.json";

/// Holds what only an unfinished run needs.
constexpr llvm::StringLiteral kResumeFolder = "resume";
constexpr llvm::StringLiteral kPlanFile = "resume/plan.json";
constexpr llvm::StringLiteral kPlanSchema = "tilestack.universe.plan.v1";

/// The most cuts, records, series blocks and checkpoints in a run, together.
constexpr int64_t kMaxListedFiles = 100'000;

std::string getCutFile(int64_t index);
std::string getObserverFile(int64_t carrier);
std::string getRecordFile(int64_t sweep);
std::string getRecordGeneratorFile(int64_t sweep);
std::string getSeriesFile(int64_t block);

/// Returns the SHA-256 of `bytes` in hexadecimal.
std::string getDigest(StringRef bytes);

/// A run's directory. Files are named relative to it, and no name, whether by
/// "..", a root or a symbolic link, leads outside it.
class RunDirectory {
public:
  static llvm::Expected<RunDirectory> open(StringRef path);
  /// The same, but refuses a run that is still to be resumed.
  static llvm::Expected<RunDirectory> openFinished(StringRef path);

  StringRef getPath() const { return root; }
  std::string getPath(StringRef name) const { return root + "/" + name.str(); }

  bool contains(StringRef name) const;

  /// Returns the command that made the directory: run, dipoles or ensemble.
  StringRef getCommand() const;
  /// Fails, and names that command, unless it is `command`.
  llvm::Error checkIsMadeBy(StringRef command) const;

  /// Returns the real path of a regular file inside the directory.
  llvm::Expected<std::string> resolve(StringRef name) const;

  /// Returns the names of all regular files, sorted. Links are not followed.
  llvm::Expected<std::vector<std::string>> listFiles() const;

  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
  readBytes(StringRef name) const;
  /// The same for the manifest or JSON, whose size has a limit.
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
  readText(StringRef name) const;
  llvm::Expected<std::string> readDigest(StringRef name) const;
  llvm::Expected<Json> readJson(StringRef name) const;
  llvm::Expected<NpzReader> openArchive(StringRef name) const;
  ArrayReader readArrays(StringRef name) const;

  /// Reads a JSON file with `decode`, as `decodeJson` does. Errors name the
  /// file.
  llvm::Error readJson(StringRef name,
                       function_ref<void(const Json &)> decode) const;

  /// Reads the plan in run.json, or in an unfinished run's resume/plan.json,
  /// with the loads and offsets that it was given.
  llvm::Expected<RunPlan> readPlan() const;

private:
  explicit RunDirectory(std::string root) : root(std::move(root)) {}

  std::string root;
};

} // namespace tile::universe

#endif // TILE_UNIVERSE_RUNDIRECTORY_H
