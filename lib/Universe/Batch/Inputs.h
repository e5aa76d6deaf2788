//===- Inputs.h - The laws and arrays that a batch stores -------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_BATCH_INPUTS_H
#define TILE_LIB_UNIVERSE_BATCH_INPUTS_H

#include "Dataset/FileSink.h"

#include <map>

namespace tile::universe {

/// The option that holds the path of an edited law.
constexpr llvm::StringLiteral kLawKey = "law";

/// The files that a batch's options name, by the paths that they were given as.
/// A batch stores each under its digest, and then never needs the user's again.
class Inputs {
public:
  /// Reads the user's files that `options` name.
  static llvm::Expected<Inputs> read(const Json &options);

  /// Reads the stored files that `listing`, from `toJson`, names.
  static llvm::Expected<Inputs> readStored(const RunDirectory &directory,
                                           const Json &listing);

  /// Any threads may call this at once.
  llvm::Expected<llvm::MemoryBufferRef> get(StringRef path) const;

  /// Returns the text that a batch began with for a shipped law; a new batch
  /// takes `today`.
  StringRef keepShipped(StringRef name, StringRef today);

  /// Returns whether the user's file at `other` holds what `path` does here.
  bool hasCopyAt(StringRef path, StringRef other) const;

  /// Adds the paths of `given`, unless one holds other bytes here.
  llvm::Error takeNew(Inputs given);

  Json toJson() const;
  std::vector<std::string> getFiles() const;
  void write(FileSink &sink) const;

private:
  struct Input {
    std::string file;
    std::unique_ptr<llvm::MemoryBuffer> bytes;
  };

  const Input &add(StringRef path, std::unique_ptr<llvm::MemoryBuffer> bytes);

  std::map<std::string, Input, std::less<>> byPath;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_BATCH_INPUTS_H
