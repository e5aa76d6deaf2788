//===- AmpFlags.cpp - The phase flags of the matrix unit ------------------===//

#include "tile/Target/ISA/AmpFlags.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tile;
using namespace tile::ipu;

constexpr int kFlagsOperand = 3;
constexpr int kLargestFlags = 63;

ArrayRef<int> ipu::getAmpFlags(AmpType type) {
  static constexpr int kFourPhases[] = {12, 13, 14, 15};
  static constexpr int kEightPhases[] = {24, 25, 26, 27, 28, 29, 30, 31};
  if (type == AmpType::F32)
    return kEightPhases;
  return kFourPhases;
}

std::optional<AmpType> ipu::getAmpType(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
  case F16v4hihov4amp:
  case F16v4sisoamp:
  case F16v4hihoamp:
  case F16v4sihoamp:
    return AmpType::F16;
  case F8v8hihov4amp:
    return AmpType::F8;
  case F32sisov2amp:
    return AmpType::F32;
  default:
    return std::nullopt;
  }
}

ArrayRef<int> AmpFlags::get(AmpType type) const {
  return type == AmpType::F16 ? f16 : type == AmpType::F8 ? f8 : f32;
}

std::optional<int> AmpFlags::findPhase(const Instruction &instruction) const {
  std::optional<AmpType> type = getAmpType(instruction.getOpcode());
  ArrayRef<int> flags = type ? get(*type) : ArrayRef<int>();
  const int *found = llvm::find(flags, instruction.values[kFlagsOperand]);
  if (found == flags.end())
    return std::nullopt;
  return found - flags.begin();
}

void AmpFlags::setPhase(Instruction &instruction, int phase) const {
  instruction.values[kFlagsOperand] =
      get(*getAmpType(instruction.getOpcode()))[phase];
}

llvm::Error AmpFlags::verify() const {
  for (auto [name, type] :
       {std::pair("f16", AmpType::F16), std::pair("f8", AmpType::F8),
        std::pair("f32", AmpType::F32)}) {
    ArrayRef<int> flags = get(type);
    size_t phases = getAmpFlags(type).size();
    auto isValid = [&](int own) {
      return own >= 0 && own <= kLargestFlags && llvm::count(flags, own) == 1;
    };
    if (flags.size() != phases || !llvm::all_of(flags, isValid))
      return llvm::createStringError(llvm::formatv(
          "the AMP flags of {0} must be {1} different numbers from 0 to {2}",
          name, phases, kLargestFlags));
  }
  return llvm::Error::success();
}
