//===- Bundle.h - Files on their way to the root ----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_BATCH_BUNDLE_H
#define TILE_LIB_UNIVERSE_BATCH_BUNDLE_H

#include "Dataset/FileSink.h"
#include "Ranks/Messages.h"

namespace tile::universe {

/// Packs the files of one job into a message, since only the root writes to a
/// batch's journal. It belongs to the job's thread.
class Bundle : public FileSink {
public:
  explicit Bundle(const RunDirectory &directory) : FileSink(directory) {}

  /// Gives `sink` the files that a bundle has packed into `message`.
  static void unpack(Message &message, FileSink &sink);

  void writeText(StringRef name, StringRef text) override;
  void writeNpy(StringRef name, const NpyHeader &header,
                const NpzWriter::Producer &producer) override;
  void writeArrays(StringRef name, const NpzWriter &arrays) override;
  void writeUnlessPresent(StringRef name, StringRef text) override;
  void seal(StringRef name, std::string text) override;
  void noteFailure(llvm::Error error) override;
  llvm::Error getError() override;

  Message message;

private:
  std::string failure;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_BATCH_BUNDLE_H
