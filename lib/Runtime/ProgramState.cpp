//===- ProgramState.cpp - What a program keeps between calls --------------===//

#include "tile/Runtime/ProgramState.h"

#include "Driver.h"

#include "tile/HostData/Packing.h"
#include "tile/HostData/TensorOps.h"
#include "tile/Support/Error.h"

#include "llvm/ADT/Sequence.h"

using namespace tile;

static llvm::Error blame(llvm::Error error, const TensorInfo &info) {
  return addContext(std::move(error), "state '" + info.name + "'");
}

ProgramState::ProgramState(const Package &package, Driver &driver)
    : package(package), driver(driver) {
  for (const Binding &binding : package.state) {
    tensors.push_back({.name = binding.name,
                       .type = binding.hostType,
                       .shape = Shape(binding.getHostShape()),
                       .isParameter = true,
                       .kind = binding.numberKind});
    Slot &slot = slots.emplace_back();
    if (!binding.data.empty())
      slot.initial = getData(binding);
  }
}

llvm::Error ProgramState::write(size_t number, const HostTensor &tensor) {
  llvm::Expected<PackedFile> file = pack(package.state[number], tensor);
  if (!file)
    return blame(file.takeError(), tensors[number]);
  Slot &slot = slots[number];
  slot.status = Status::Lost;
  driver.writeState(number, std::move(file->bytes));
  slot = {Status::OnCard, slot.initial, file->saturated, file->vanished};
  return llvm::Error::success();
}

llvm::Error ProgramState::require(size_t number) {
  const Slot &slot = slots[number];
  if (slot.status == Status::OnCard)
    return llvm::Error::success();
  if (slot.status == Status::Lost)
    return makeError("state '{0}' was lost in a call that failed; set it, or "
                     "reset all state",
                     tensors[number].name);
  if (!slot.initial)
    return makeError("state '{0}' has not been set", tensors[number].name);
  return write(number, *slot.initial);
}

llvm::Expected<HostTensor> ProgramState::get(size_t number) {
  if (llvm::Error error = require(number))
    return error;
  const TensorInfo &info = tensors[number];
  std::vector<uint8_t> bytes(getNumElements(info.shape) *
                             getByteSize(info.type));
  llvm::Expected<ArrayRef<uint8_t>> file = driver.readState(number);
  if (!file)
    return file.takeError();
  if (llvm::Error error = unpack(package.state[number], *file, bytes))
    return blame(std::move(error), info);
  return HostTensor::own(info.type, info.shape, std::move(bytes), info.kind);
}

llvm::Error ProgramState::set(size_t number, const HostTensor &tensor) {
  const TensorInfo &info = tensors[number];
  llvm::Expected<HostTensor> typed =
      conformTensor(tensor, info.type, info.shape, info.kind);
  return typed ? write(number, *typed) : blame(typed.takeError(), info);
}

void ProgramState::reset() {
  for (Slot &slot : slots)
    slot.status = Status::Initial;
}

llvm::Error ProgramState::setElided(StringRef name, const HostTensor &tensor) {
  for (auto [number, binding] : llvm::enumerate(package.state)) {
    if (binding.name != name || !binding.data.empty())
      continue;
    if (llvm::Error error = write(number, tensor))
      return error;
    slots[number].initial = keep(tensor);
  }
  return llvm::Error::success();
}

llvm::Error ProgramState::beginCall() {
  for (size_t number : llvm::seq(slots.size()))
    if (llvm::Error error = require(number))
      return error;
  lose();
  return llvm::Error::success();
}

void ProgramState::lose() {
  for (Slot &slot : slots)
    slot.status = Status::Lost;
}

void ProgramState::finishCall() {
  for (Slot &slot : slots)
    slot.status = Status::OnCard;
}

void ProgramState::addWarnings(std::vector<std::string> &warnings) const {
  for (auto [info, slot] : llvm::zip_equal(tensors, slots)) {
    if (slot.saturated > 0)
      warnings.push_back(llvm::formatv(
          "{0} values of state '{1}' saturated as the host narrowed them",
          slot.saturated, info.name));
    if (slot.vanished)
      warnings.push_back("state '" + info.name +
                         "' became all zeros as the host narrowed it");
  }
}
