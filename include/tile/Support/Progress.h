//===- Progress.h - A progress bar for terminals ----------------*- C++ -*-===//

#ifndef TILE_SUPPORT_PROGRESS_H
#define TILE_SUPPORT_PROGRESS_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace tile {

/// Shows work done, its rate and the time left on one line of a terminal, and
/// clears the line when destroyed. It writes nothing to a file or a pipe, and
/// nothing for work that ends within a quarter of a second.
class ProgressBar {
public:
  /// `unit` is a plural noun, such as "attempts".
  ProgressBar(StringRef label, uint64_t total, StringRef unit,
              llvm::raw_ostream &stream = llvm::errs());
  ~ProgressBar();

  /// Records that `amount` more units are done. Any thread may call this.
  void advance(uint64_t amount = 1);

  /// Returns the line shown when `done` units have taken `seconds`.
  std::string render(uint64_t done, double seconds) const;

private:
  using Clock = std::chrono::steady_clock;

  std::string label, unit;
  uint64_t total;
  llvm::raw_ostream &stream;
  bool isTerminal;
  Clock::time_point started = Clock::now(), lastDrawn = started;
  uint64_t completed = 0;
  std::mutex mutex;
};

} // namespace tile

#endif // TILE_SUPPORT_PROGRESS_H
