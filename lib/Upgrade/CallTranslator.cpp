//===- CallTranslator.cpp - From a tile's old calls to new ones -----------===//

#include "CallTranslator.h"

#include "Kernels.h"

#include "tile/Support/Error.h"

using namespace tile;
using namespace tile::upgrade;
using c600::Command;
using c600::Pointer;

/// What the planner's buffers are aligned to.
constexpr uint32_t kBufferAlignment = 8;

namespace {
/// Where the buffers of one old call lie.
struct Site {
  Pointer getPointer(planner::Place place) const {
    if (place.buffer == planner::kScratchBuffer)
      return {uint32_t(memory.getScratch().start() + place.offset)};
    Pointer pointer = call.pointers[place.buffer];
    pointer.value += place.offset - getAddress(pointer) % kBufferAlignment;
    return pointer;
  }
  /// In the first iteration.
  uint32_t getAddress(Pointer pointer) const {
    return pointer.value +
           (pointer.inRecord ? repeat->pointers.front().value : 0);
  }
  OldCall describe(const NamedKernel &kernel) const;
  bool suits(const planner::Call &call) const;

  const Command &call;
  const Command *repeat;
  const TileMemory &memory;
};
} // namespace

OldCall Site::describe(const NamedKernel &kernel) const {
  OldCall old{&kernel, {}, {}, int64_t(memory.getScratch().size()), {}};
  for (auto [number, pointer] : llvm::enumerate(call.pointers)) {
    if (number >= countOperands(kernel))
      old.scalars.push_back(pointer.value);
    else
      old.operands.emplace_back(pointer == call.pointers.front() ? 0 : number,
                                getAddress(pointer) % kBufferAlignment);
  }
  return old;
}

/// Whether the addresses keep the kernel's rules, in every iteration.
bool Site::suits(const planner::Call &call) const {
  ArrayRef<OperandRule> rules = call.kernel->operands;
  SmallVector<std::pair<int, int>> elements;
  for (auto [operand, rule] : llvm::zip_equal(call.operands, rules)) {
    Pointer pointer = getPointer(operand.place);
    uint64_t begin = getAddress(pointer),
             stride = pointer.inRecord ? repeat->stride : 0;
    uint64_t end =
        begin + operand.bytes + (stride ? stride * (repeat->count - 1) : 0);
    bool isScratch = operand.place.buffer == planner::kScratchBuffer;
    if (!(isScratch ? memory.getScratch().contains({begin, end})
                    : memory.getData().contains({begin, end})) ||
        (begin | stride) % rule.alignment != 0 ||
        (rule.interleaved && begin < kInterleavedBegin))
      return false;
    elements.emplace_back(getElement(begin),
                          getElement(end + rule.overRead - 1));
  }
  for (auto [mine, rule] : llvm::zip_equal(elements, rules))
    if (rule.apartFrom >= 0 && mine.first <= elements[rule.apartFrom].second &&
        elements[rule.apartFrom].first <= mine.second)
      return false;
  return true;
}

static const Meaning *findMeaning(StringRef name) {
  for (ArrayRef<Meaning> family :
       {getCopies(), getElementwiseKernels(), getProducts(), getRowKernels(),
        getGenericKernels()})
    for (const Meaning &meaning : family)
      if (meaning.name == name)
        return &meaning;
  return nullptr;
}

llvm::Expected<const CallTranslator::Translation *>
CallTranslator::lookUp(const OldCall &call) {
  if (auto known = translations.find(call); known != translations.end())
    return &known->second;
  const Meaning *meaning = findMeaning(call.kernel->name);
  if (!meaning)
    return makeError("there is no such kernel");
  CallWriter writer(call, context, compiler);
  meaning->write(writer);
  Translation translation;
  if (llvm::Error error = writer.finish().moveInto(translation.calls))
    return error;
  for (planner::Call &added : translation.calls)
    translation.tables.emplace_back(std::move(added.work));
  return &(translations[call] = std::move(translation));
}

llvm::Error CallTranslator::translate(const Command &call,
                                      const Command *repeat, TileMemory &memory,
                                      Emit emit) {
  auto kernel = kernels.find(call.symbol);
  if (kernel == kernels.end())
    return makeError("no kernel is at {0:x}", call.symbol);
  Site site{call, repeat, memory};
  OldCall old = site.describe(kernel->second);
  for (GemmMethod method :
       {GemmMethod::InterleavedWeights, GemmMethod::Amp, GemmMethod::Loops}) {
    old.gemmMethod = method;
    const Translation *translation = nullptr;
    if (llvm::Error error = lookUp(old).moveInto(translation))
      return addContext(std::move(error), old.kernel->name);
    if (!llvm::all_of(translation->calls, [&](const planner::Call &added) {
          return site.suits(added);
        }))
      continue;
    for (auto [added, table] :
         llvm::zip_equal(translation->calls, translation->tables)) {
      Command command{.step = call.step, .work = table};
      for (auto [place, bytes] : added.operands) {
        command.pointers.push_back(site.getPointer(place));
        if (place.buffer == planner::kScratchBuffer)
          memory.useScratch(place.offset + bytes);
      }
      emit(added.kernel, std::move(command));
    }
    return llvm::Error::success();
  }
  return makeError("{0}: an operand is not aligned, or leaves data memory",
                   old.kernel->name);
}
