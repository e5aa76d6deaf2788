//===- Card.h - A simulated C600 that runs a package ------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_CARD_H
#define TILE_SIMULATOR_CARD_H

#include "tile/Package/Package.h"
#include "tile/Simulator/Host/InputFile.h"
#include "tile/Simulator/Processor/Case.h"
#include "tile/Simulator/Report.h"

#include <memory>

namespace tile {

struct CallOptions {
  /// Checks every rule and counts cycles, but the program moves and computes no
  /// data. No weight or input needs to be set.
  bool timingOnly = false;
  /// If set, receives what each tile did.
  Trace *trace = nullptr;
  /// If set, receives the longest call of each of Report::kernels.
  std::vector<processor::Case> *longestCalls = nullptr;
  /// The report of an equal call, which tells a Card which those are. A
  /// LoadedProgram makes its own.
  const Report *rehearsal = nullptr;
  /// If set, is called after each execution of a phase.
  function_ref<void()> onPhase;
  /// A call that would last longer is an error.
  int64_t mostCycles = int64_t{1} << 40;
  /// The index in Package::entries that a LoadedProgram calls.
  unsigned entry = 0;
};

/// The input file of `call`, with its number and otherwise zeros.
std::vector<uint8_t> makeBlankInput(const HostCall &call);

/// A card behind a loader. Data reaches its tiles only through host calls.
class Card {
public:
  /// Checks `package` as a loader does. It must outlive the card.
  static llvm::Expected<Card> load(const Package &package);
  Card(Card &&) noexcept;
  ~Card();

  /// Makes one of the package's host calls, and returns its output file. Before
  /// a run, all data memory but parameters and state is set to 0xFF. An error
  /// names the tile and, as `[rule]`, the rule that it broke.
  ///
  /// The first call boots the tiles. So does one that follows an error or an
  /// exception, and their data memory then keeps its bytes.
  llvm::Expected<std::vector<uint8_t>>
  call(const HostCall &call, InputFile &input, const CallOptions &options = {});
  llvm::Expected<std::vector<uint8_t>> call(const HostCall &call,
                                            ArrayRef<uint8_t> input,
                                            const CallOptions &options = {});

  /// The sum of the calls since the report was last cleared.
  Report getReport() const;
  void clearReport();

  /// Looks at a tile's memory, as a debugger would.
  ArrayRef<uint8_t> inspect(const Slice &slice) const;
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
