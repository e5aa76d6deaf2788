//===- Comparison.h - Stored files against expected -------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_VERIFY_COMPARISON_H
#define TILE_LIB_UNIVERSE_VERIFY_COMPARISON_H

#include "Engine/Engine.h"

namespace tile::universe {

/// Compares the files of a run with what they should hold, and lists failures.
class Comparison {
public:
  Comparison(const RunDirectory &run, std::vector<std::string> &failures)
      : run(run), failures(failures) {}

  /// Lists `error`, unless it is a success.
  void note(llvm::Error error);
  void fail(StringRef file, const llvm::Twine &problem);

  /// Floats are left out: programs may round them differently.
  void compareArrays(StringRef file, const NpzWriter &expected);
  void compareNpy(StringRef file, const Field &expected);

  /// Compares the part of run.json that is called `name`.
  void compareEntry(StringRef name, const llvm::json::Object &entry,
                    const llvm::json::Object &expected);

private:
  const RunDirectory &run;
  std::vector<std::string> &failures;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_VERIFY_COMPARISON_H
