//===- Kernel.cpp - What all kernels share --------------------------------===//

#include "Description.h"

#include "tile/Support/Error.h"
#include "tile/Target/Machine.h"

#include <bit>
#include <cmath>

using namespace tile;
using namespace tile::kernels;

/// No kernel that launches the workers was measured to take less.
constexpr int64_t kLeastWorkerCycles = 360;

static ArrayRef<const Description *> getDescriptions() {
  static const auto byKind = [] {
    std::array<const Description *, size_t(KernelKind::Generic) + 1> all = {};
    for (ArrayRef<Description> family :
         {describeGemms(), describeElementwise(), describeLayerNorms(),
          describeAttention(), describeCasts(), describeCopies(),
          describeReorderings(), describeGeneric()})
      for (const Description &description : family)
        all[size_t(description.kind)] = &description;
    assert(!llvm::is_contained(all, nullptr) && "a kind has no description");
    return all;
  }();
  return byKind;
}

const Description &kernels::getDescription(KernelKind kind) {
  return *getDescriptions()[size_t(kind)];
}

const Description *kernels::findDescription(StringRef name) {
  for (const Description *description : getDescriptions())
    if (description->name == name)
      return description;
  return nullptr;
}

StringRef Kernel::getName() const { return getDescription(kind).name; }

static bool isAllowed(const ArgumentSpec &spec, int64_t value) {
  if (spec.kind == ArgumentSpec::Kind::Real)
    return value >= 0 && std::isfinite(float(std::bit_cast<double>(value)));
  return spec.kind != ArgumentSpec::Kind::Integer ||
         (value >= spec.least && value <= spec.most &&
          (spec.multiple == 1 || value % spec.multiple == 0));
}

bool Kernel::isValid() const {
  const Description &description = getDescription(kind);
  for (auto [spec, value] : llvm::zip(description.arguments, values))
    if (!isAllowed(spec, value))
      return false;
  return description.check(*this).empty();
}

llvm::Error Kernel::verify() const {
  const Description &description = getDescription(kind);
  for (auto [spec, value] : llvm::zip(description.arguments, values)) {
    if (isAllowed(spec, value))
      continue;
    if (spec.kind == ArgumentSpec::Kind::Real)
      return makeError("{0}: '{1}' must be finite and not negative", getName(),
                       spec.name);
    if (value % spec.multiple != 0)
      return makeError("{0}: '{1}' must be a multiple of {2}, but is {3}",
                       getName(), spec.name, spec.multiple, value);
    return makeError("{0}: '{1}' must be from {2} to {3}, but is {4}",
                     getName(), spec.name, spec.least, spec.most, value);
  }
  if (std::string reason = description.check(*this); !reason.empty())
    return makeError("{0}: {1}", getName(), reason);
  return llvm::Error::success();
}

SmallVector<KernelOperand, 4> Kernel::getOperands() const {
  return getDescription(kind).operands(*this);
}

int Kernel::getNumScalars() const {
  return kind == KernelKind::Generic ? values[0] : 0;
}

int64_t Kernel::getCycles() const {
  const Description &description = getDescription(kind);
  int64_t cycles = description.cycles(*this);
  PriceStatus status = description.priceStatus(*this);
  if (status == PriceStatus::Count || status == PriceStatus::Guess)
    return std::max(cycles, kLeastWorkerCycles);
  return cycles;
}

bool Kernel::isUnmeasured() const {
  return getDescription(kind).priceStatus(*this) == PriceStatus::Guess;
}

static llvm::Error checkAddress(const KernelOperand &operand, int64_t address) {
  if (address < kSramBegin ||
      address + operand.bytes + operand.overRead > kSramEnd)
    return makeError("'{0}', {1} bytes at {2:x}, lies outside SRAM",
                     operand.name, operand.bytes + operand.overRead, address);
  if (address % operand.alignment != 0)
    return makeError("'{0}' at {1:x} is not aligned to {2} bytes", operand.name,
                     address, operand.alignment);
  if (operand.interleaved && address < kInterleavedBegin)
    return makeError("'{0}' at {1:x} is not in interleaved memory",
                     operand.name, address);
  return llvm::Error::success();
}

/// Checks operand `mine` against operand `other`.
static llvm::Error checkPair(ArrayRef<KernelOperand> operands,
                             ArrayRef<uint32_t> addresses, int mine,
                             int other) {
  const KernelOperand &a = operands[mine], &b = operands[other];
  uint32_t atA = addresses[mine], atB = addresses[other];
  if (a.differentElementsFrom == other &&
      getElement(atA) <= getElement(atB + b.bytes + b.overRead - 1) &&
      getElement(atB) <= getElement(atA + a.bytes + a.overRead - 1))
    return makeError("'{0}' at {1:x} shares a memory element with '{2}' at "
                     "{3:x}",
                     a.name, atA, b.name, atB);
  bool overlap = atA < atB + b.bytes && atB < atA + a.bytes;
  bool inPlace = other == 0 && a.inPlace && atA == atB;
  if (mine > other && (a.written || b.written) && overlap && !inPlace)
    return makeError("'{0}' at {1:x} overlaps '{2}' at {3:x}", a.name, atA,
                     b.name, atB);
  return llvm::Error::success();
}

llvm::Error Kernel::checkCall(ArrayRef<uint32_t> registers) const {
  Operands operands = getOperands();
  if (size_t needed = operands.size() + getNumScalars();
      registers.size() < needed)
    return makeError("{0}: needs {1} registers, but has {2}", getName(), needed,
                     registers.size());
  for (auto [operand, address] : llvm::zip(operands, registers))
    if (llvm::Error error = checkAddress(operand, address))
      return addContext(std::move(error), getName());
  for (size_t mine = 0; mine < operands.size(); ++mine)
    for (size_t other = 0; other < operands.size(); ++other)
      if (llvm::Error error = checkPair(operands, registers, mine, other))
        return addContext(std::move(error), getName());
  return llvm::Error::success();
}

int64_t Kernel::execute(uint8_t *sram, ArrayRef<uint32_t> registers) const {
  size_t numOperands = getOperands().size();
  Call call{{}, registers.drop_front(numOperands)};
  for (size_t operand = 0; operand < numOperands; ++operand)
    call.buffers[operand] = sram + (registers[operand] - kSramBegin);
  return getDescription(kind).run(*this, call);
}

std::strong_ordering Kernel::operator<=>(const Kernel &other) const {
  auto order = std::tie(kind, values) <=> std::tie(other.kind, other.values);
  return order != 0 || nest == other.nest ? order : *nest <=> *other.nest;
}

llvm::hash_code tile::hash_value(const Kernel &kernel) {
  llvm::hash_code hash =
      llvm::hash_combine(kernel.kind, llvm::hash_combine_range(kernel.values));
  if (!kernel.nest)
    return hash;
  for (const CopyLoop &loop : kernel.nest->copyLoops)
    hash = llvm::hash_combine(hash, loop.count, loop.sourceStride,
                              loop.destinationStride);
  const GenericKernel &generic = kernel.nest->generic;
  for (const GenericOperand &operand : generic.operands)
    hash = llvm::hash_combine(hash, operand.offset,
                              llvm::hash_combine_range(operand.strides));
  return llvm::hash_combine(hash, llvm::hash_combine_range(generic.parallel),
                            llvm::hash_combine_range(generic.reduction),
                            generic.body.instructions.size());
}
