//===- ProgramState.h - What a program keeps between calls ------*- C++ -*-===//

#ifndef TILE_RUNTIME_PROGRAMSTATE_H
#define TILE_RUNTIME_PROGRAMSTATE_H

#include "tile/Runtime/LoadedProgram.h"

namespace tile {

/// The state of a package on its card. Tensors are numbered as Package::state.
class ProgramState {
public:
  /// The package and the driver must outlive it.
  ProgramState(const Package &package, Driver &driver);

  ArrayRef<TensorInfo> getTensors() const { return tensors; }

  llvm::Expected<HostTensor> get(size_t number);
  /// A wrong shape, or a value that the card cannot hold, changes nothing.
  llvm::Error set(size_t number, const HostTensor &tensor);
  /// Gives all tensors their initial values again.
  void reset();
  /// Sets the state of this name, and has `reset` return to that, if there is
  /// one whose initial value the package lacks. `tensor` has its type.
  llvm::Error setElided(StringRef name, const HostTensor &tensor);

  /// To be called around each call with data. If one begins and does not
  /// succeed, each tensor is lost until it is set or reset.
  llvm::Error beginCall();
  void finishCall();
  /// Has the effect of a call that failed.
  void lose();

  /// What narrowing has lost of the values that were last written.
  void addWarnings(std::vector<std::string> &warnings) const;

private:
  enum class Status { Initial, OnCard, Lost };
  struct Slot {
    Status status = Status::Initial;
    std::optional<HostTensor> initial;
    int64_t saturated = 0;
    bool vanished = false;
  };

  llvm::Error write(size_t number, const HostTensor &tensor);
  /// Has the card hold the tensor, unless it is lost or was never given.
  llvm::Error require(size_t number);

  const Package &package;
  Driver &driver;
  std::vector<TensorInfo> tensors;
  std::vector<Slot> slots;
};

} // namespace tile

#endif // TILE_RUNTIME_PROGRAMSTATE_H
