//===- LoadedPipeline.h - A model on one or more cards ----------*- C++ -*-===//

#ifndef TILE_RUNTIME_LOADEDPIPELINE_H
#define TILE_RUNTIME_LOADEDPIPELINE_H

#include "tile/Package/Pipeline.h"
#include "tile/Runtime/LoadedProgram.h"
#include "tile/Simulator/CardCall.h"

#include <map>

namespace tile {

/// Has a LoadedProgram for each card, and takes tensors from one to the next.
/// Its methods are theirs, for the whole model.
class LoadedPipeline {
public:
  static llvm::Expected<std::unique_ptr<LoadedPipeline>>
  load(Pipeline pipeline);
  /// Writes the file that it could be loaded from.
  void write(llvm::raw_ostream &os) const;

  ArrayRef<std::unique_ptr<LoadedProgram>> getCards() const { return cards; }
  ArrayRef<EntryPoint> getEntries() const { return entries; }
  llvm::Error selectEntry(StringRef name);

  ArrayRef<TensorInfo> getInputs() const { return signatures[entry].inputs; }
  ArrayRef<TensorInfo> getResults() const { return signatures[entry].results; }
  std::vector<const TensorInfo *> getOtherParameters() const;

  /// `info` must be one of those, and not a copy.
  llvm::Expected<HostTensor> setInput(const TensorInfo &info,
                                      const HostTensor &tensor);
  /// Runs the cards in turn, and adds up their reports. With `keepsTraces`,
  /// `getLastCalls` has a trace of each.
  llvm::Expected<Report> call(const CallOptions &options = {},
                              bool keepsTraces = false);
  llvm::Expected<HostTensor> getResult(size_t result) const;
  /// Those of the cards that took part in the last call.
  ArrayRef<CardCall> getLastCalls() const { return lastCalls; }

  /// The state of all cards.
  ArrayRef<TensorInfo> getStates() const { return states; }
  llvm::Expected<HostTensor> getState(size_t number);
  llvm::Error setState(size_t number, const HostTensor &tensor);
  void resetState();

  /// These are of the last call, whose report `total` is.
  std::vector<std::string> getWarnings() const;
  Json toJson(const Report &total) const;
  void printSummary(const Report &total, llvm::raw_ostream &os) const;
  bool usesFp8() const;
  void describe(llvm::raw_ostream &os) const;

private:
  /// An input of one card.
  struct Use {
    size_t card;
    const TensorInfo *info;
  };
  /// One card's part in an entry point.
  struct Stage {
    size_t card;
    /// The links that it reads, as its inputs, and gives, as its results.
    std::vector<std::pair<unsigned, const TensorInfo *>> reads = {};
    std::vector<std::pair<unsigned, size_t>> gives = {};
  };
  /// A card, and the number of a result or of state on it.
  using Home = std::pair<size_t, size_t>;
  struct Route {
    std::vector<Stage> stages;
    std::vector<Home> results;
  };
  class Linker;

  LoadedPipeline() = default;
  /// Names the card in an error, if there are several.
  llvm::Error blame(size_t card, llvm::Error error) const;
  llvm::Error callCard(const Stage &stage, CallOptions options, bool keepsTrace,
                       std::map<unsigned, HostTensor> &links);

  std::vector<std::unique_ptr<LoadedProgram>> cards;
  std::vector<Wiring> wirings;
  std::vector<EntryPoint> entries;
  /// These two are by entry point.
  std::vector<EntrySignature> signatures;
  std::vector<Route> routes;
  unsigned entry = 0;
  llvm::DenseMap<const TensorInfo *, SmallVector<Use, 1>> uses;
  std::vector<TensorInfo> states;
  std::vector<Home> stateHomes;
  std::vector<CardCall> lastCalls;
  bool hasResults = false;
};

} // namespace tile

#endif // TILE_RUNTIME_LOADEDPIPELINE_H
