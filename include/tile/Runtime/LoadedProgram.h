//===- LoadedProgram.h - A package to call with host tensors ----*- C++ -*-===//

#ifndef TILE_RUNTIME_LOADEDPROGRAM_H
#define TILE_RUNTIME_LOADEDPROGRAM_H

#include "tile/HostData/RecipeRunner.h"
#include "tile/Simulator/Card.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

#include <set>

namespace tile {

class Driver;
class ProgramState;

/// An argument, elided constant or result of a model, as its caller sees it.
struct TensorInfo {
  std::string name;
  /// The position of an argument or result. A constant has none.
  std::optional<unsigned> position;
  ScalarType type = ScalarType::F32;
  Shape shape;
  /// Whether it stays on the card between calls.
  bool isParameter = false;
  /// For complex numbers, `type` and `shape` are those of their parts.
  NumberKind kind = NumberKind::Plain;
  /// See Binding.
  std::optional<int64_t> indexBound;
  int64_t fanIn = 0;
  /// Whether the recipe takes its root or its logarithm.
  bool isPositive = false;
  /// Its uses, in the package: bindings, and steps of the recipe.
  SmallVector<const Binding *, 1> bindings;
  SmallVector<uint32_t, 1> sources;
};

/// What the caller of one entry point sees. Positions count within it.
struct EntrySignature {
  std::vector<TensorInfo> inputs, results;
};

/// A package on a simulated card. Inputs keep their values between calls, so
/// weights are set once.
class LoadedProgram {
public:
  static llvm::Expected<std::unique_ptr<LoadedProgram>> load(Package package);
  ~LoadedProgram();

  const Package &getPackage() const { return package; }
  const Card &getCard() const;

  /// Inputs, calls and results are those of this entry point from now on. At
  /// first they are those of entry 0.
  llvm::Error selectEntry(StringRef name);
  unsigned getEntry() const { return entry; }
  /// All that must be set: the arguments in order, then the elided constants.
  ArrayRef<TensorInfo> getInputs() const { return signatures[entry].inputs; }
  ArrayRef<TensorInfo> getResults() const { return signatures[entry].results; }
  /// The parameters that only other entry points take.
  std::vector<const TensorInfo *> getOtherParameters() const;
  ProgramState &getState() const { return *state; }

  /// Sets an input, and returns the tensor in the model's type. A wrong shape,
  /// a value that the type cannot hold or an index out of range is an error.
  llvm::Expected<HostTensor> setInput(const TensorInfo &info,
                                      const HostTensor &tensor);
  llvm::Expected<HostTensor> setInput(size_t input, const HostTensor &tensor) {
    return setInput(getInputs()[input], tensor);
  }
  /// Runs the model once. Unless only timing, every input must have been set,
  /// and what the recipe computes from those that changed is uploaded first.
  llvm::Expected<Report> call(CallOptions options = {});
  /// A result of the last call.
  llvm::Expected<HostTensor> getResult(size_t result) const;

  /// For a card elsewhere: visits each host call that takes it from loading to
  /// the end of a call, with its input file. Every input must have been set.
  llvm::Error listHostCalls(
      function_ref<llvm::Error(const HostCall &, ArrayRef<uint8_t>)> visit);
  /// Takes such a card's output files, one for each pass, in place of a call.
  /// There is one of `read_status` for each, or none. All have their sizes.
  llvm::Error takeHostOutputs(std::vector<std::vector<uint8_t>> files,
                              ArrayRef<std::vector<uint8_t>> statusFiles);

  /// What narrowing has lost, on the host and in the call that `report` is of.
  std::vector<std::string> getWarnings(const Report &report) const;
  /// The report of a call, with the host's part and the warnings.
  Json toJson(const Report &report) const;
  /// Whether the model was compiled with any FP8.
  bool usesFp8() const;
  /// Prints the inputs, the results, the grids and the kernels.
  void describe(llvm::raw_ostream &os) const;

private:
  explicit LoadedProgram(Package package);
  llvm::Error upload(const Binding &binding, const HostTensor &tensor);
  llvm::Error uploadProvided();
  llvm::Error beginCall();
  /// Whether the selected entry point may read `binding`.
  bool isNeeded(const Binding &binding) const;
  int64_t countSaturated() const;

  Package package;
  std::unique_ptr<Driver> driver;
  std::unique_ptr<ProgramState> state;
  std::vector<EntrySignature> signatures;
  unsigned entry = 0;
  /// The bindings of each tensor that the recipe provides.
  llvm::StringMap<SmallVector<const Binding *, 1>> provided;
  /// They are kept, since any one may be set again without the others.
  RecipeSources sources;
  /// The steps of the recipe whose values have changed since it last ran.
  std::vector<bool> changed;
  /// For each binding that has been uploaded, the values that saturated.
  llvm::DenseMap<const Binding *, int64_t> uploaded;
  /// The tensors that became all zeros as they were narrowed.
  std::set<std::string> vanished;
  bool hasResults = false;
};

} // namespace tile

#endif // TILE_RUNTIME_LOADEDPROGRAM_H
