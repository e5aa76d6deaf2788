//===- Driver.h - Host calls, from the files of bindings --------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_DRIVER_H
#define TILE_LIB_RUNTIME_DRIVER_H

#include "WeightFile.h"

namespace tile {

/// Joins the packed files of bindings into those of host calls, makes the calls
/// and takes their outputs apart. A binding is named by its index in its list,
/// and one without slices has no file.
class Driver {
public:
  /// `package` must outlive the driver.
  static llvm::Expected<std::unique_ptr<Driver>> load(const Package &package);

  const Card &getCard() const { return card; }

  /// These reach the card before the next run. Weights then stay there.
  llvm::Error writeWeight(size_t binding, ArrayRef<uint8_t> file);
  void writeState(size_t binding, std::vector<uint8_t> file);
  /// Sets what later runs are given: one file for all passes, or one for each,
  /// back to back.
  void writeInput(size_t binding, std::vector<uint8_t> file);

  /// Runs each pass of an entry point, until one reports a fault. The report
  /// leaves out the calls that upload weights or state.
  llvm::Expected<Report> call(const CallOptions &options);

  /// Of the last run. Both stay valid until the next.
  ArrayRef<uint8_t> readOutput(size_t binding, int64_t pass = 0) const;
  llvm::Expected<ArrayRef<uint8_t>> readState(size_t binding);

  /// For a card elsewhere: visits each call that takes it from loading to the
  /// end of `entry`, with its input file.
  llvm::Error listCalls(
      unsigned entry,
      function_ref<llvm::Error(const HostCall &, ArrayRef<uint8_t>)> visit);
  /// Takes the output file of each pass from such a card, in place of a run.
  /// There is one of its read_status for each, or none.
  llvm::Error takeOutputs(unsigned entry,
                          std::vector<std::vector<uint8_t>> files,
                          ArrayRef<std::vector<uint8_t>> statusFiles);

private:
  Driver(const Package &package, Card card);

  const HostCall *findCall(HostCall::Kind kind, unsigned entry = 0) const {
    return package.hostExchange.findCall(kind, entry);
  }
  std::vector<uint8_t> joinFiles(const HostCall &call, int64_t pass = 0) const;
  llvm::Error fetchState();
  llvm::Error upload();
  llvm::Expected<Report> rehearse(const CallOptions &options);
  llvm::Expected<Report> runPasses(Card &target, const CallOptions &options);
  llvm::Error checkFaults(
      ArrayRef<uint8_t> output,
      function_ref<llvm::Expected<std::vector<uint8_t>>(const HostCall &)>
          readStatus) const;

  const Package &package;
  Card card;
  std::unique_ptr<WeightFile> weights;
  std::vector<std::vector<uint8_t>> inputs;
  /// The host's copy, which is empty where only the card has it.
  std::vector<std::vector<uint8_t>> state;
  /// Whether the card has yet to be sent them.
  bool areWeightsNew = false, isStateNew = false;
  /// The last run, and its output file for each pass.
  const HostCall *lastRun = nullptr;
  std::vector<std::vector<uint8_t>> outputs;
};

} // namespace tile

#endif // TILE_LIB_RUNTIME_DRIVER_H
