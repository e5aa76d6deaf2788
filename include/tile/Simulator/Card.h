//===- Card.h - A simulated C600 that runs a package ------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_CARD_H
#define TILE_SIMULATOR_CARD_H

#include "tile/Package/Package.h"
#include "tile/Simulator/Processor/Case.h"
#include "tile/Simulator/Report.h"

#include <memory>

namespace tile {

struct CallOptions {
  /// Checks every rule and counts cycles, but moves and computes no data. No
  /// weight or input needs to be written.
  bool timingOnly = false;
  /// If set, receives what each tile did.
  Trace *trace = nullptr;
  /// If set, receives the longest call of each of Report::kernels.
  std::vector<processor::Case> *longestCalls = nullptr;
  /// If set, is called after each execution of a phase.
  function_ref<void()> onPhase;
  /// A call that would last longer is an error.
  int64_t mostCycles = int64_t{1} << 40;
  /// The index in Package::entries that a LoadedProgram calls.
  unsigned entry = 0;
};

/// Bindings are named by their index in the package's list, and files are
/// packed files of Binding::getFileSize() bytes.
class Card {
public:
  /// Verifies and loads `package`, which must outlive the card.
  static llvm::Expected<Card> load(const Package &package);
  Card(Card &&) noexcept;
  ~Card();

  /// Uploads a parameter, which then stays for any number of calls.
  void writeWeight(size_t binding, ArrayRef<uint8_t> file);
  /// Sets the input that later calls are given: one file for all passes, or
  /// one for each, back to back.
  void writeInput(size_t binding, std::vector<uint8_t> file);

  /// State stays between calls too, and they may change it.
  void writeState(size_t binding, ArrayRef<uint8_t> file);
  std::vector<uint8_t> readState(size_t binding) const;

  /// Sets all data memory but parameters and state to 0xFF, writes the inputs,
  /// clears each status and runs every tile from its entry point to its end. It
  /// does so for each pass, until one leaves a status. An error names the tile
  /// and, as `[rule]`, the rule that it broke.
  llvm::Expected<Report> call(const CallOptions &options = {});

  std::vector<uint8_t> readOutput(size_t binding, int64_t pass = 0) const;
  /// The status of one of the package's tiles, which must have one.
  ArrayRef<uint32_t> readStatus(size_t tile) const;
  /// Writes the whole SRAM of each of the package's tiles, in their order, as
  /// the last call left it.
  void dumpMemory(llvm::raw_ostream &os) const;

private:
  class Impl;
  explicit Card(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace tile

#endif // TILE_SIMULATOR_CARD_H
