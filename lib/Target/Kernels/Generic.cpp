//===- Generic.cpp - The kernel for work that no tuned kernel does --------===//

#include "Description.h"
#include "Interpreter.h"

#include "tile/Support/Error.h"
#include "tile/Target/Machine.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::kernels;

/// The most iterations of a whole nest.
constexpr int64_t kMostIterations = int64_t{1} << 36;

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static std::string printNumbers(ArrayRef<int64_t> numbers) {
  return llvm::formatv("{0:$[ ]}", llvm::iterator_range(numbers));
}

static llvm::Error parseNumbers(StringRef text, Shape &numbers) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  for (StringRef word : words)
    if (word.getAsInteger(10, numbers.emplace_back()))
      return makeError("expected an integer, but found '{0}'", word);
  return llvm::Error::success();
}

/// Each operand as `type [strides] at offset of size`.
static std::string printOperands(const KernelNest &nest) {
  SmallVector<std::string> texts;
  for (const GenericOperand &operand : nest.generic.operands) {
    std::string &text = texts.emplace_back(
        llvm::formatv("{0} [{1}]", stringifyScalarType(operand.type),
                      printNumbers(operand.strides)));
    if (operand.offset != 0)
      text += " at " + std::to_string(operand.offset);
    if (operand.size != 0)
      text += " of " + std::to_string(operand.size);
  }
  return llvm::join(texts, "; ");
}

static llvm::Error parseOperands(StringRef text, KernelNest &nest) {
  for (StringRef part : llvm::split(text, ';')) {
    GenericOperand &operand = nest.generic.operands.emplace_back();
    auto [name, afterName] = part.trim().split(" [");
    auto [strides, rest] = afterName.split(']');
    std::optional<ScalarType> type = symbolizeScalarType(name);
    if (!type || !afterName.contains(']') ||
        (rest.consume_front(" at ") &&
         rest.consumeInteger(10, operand.offset)) ||
        (rest.consume_front(" of ") && rest.consumeInteger(10, operand.size)) ||
        !rest.empty())
      return makeError("expected an operand, but found '{0}'", part.trim());
    operand.type = *type;
    if (llvm::Error error = parseNumbers(strides, operand.strides))
      return error;
  }
  return llvm::Error::success();
}

template <Shape GenericKernel::*Loops>
static constexpr ArgumentSpec loopsArgument(llvm::StringLiteral name) {
  return {.name = name,
          .kind = ArgumentSpec::Kind::Text,
          .optional = true,
          .print =
              [](const KernelNest &nest) {
                return printNumbers(nest.generic.*Loops);
              },
          .parse =
              [](StringRef text, KernelNest &nest) {
                return parseNumbers(text, nest.generic.*Loops);
              }};
}

static std::string printBody(const KernelNest &nest) {
  return nest.generic.body.str();
}

static llvm::Error parseBody(StringRef text, KernelNest &nest) {
  return ScalarBody::parse(text).moveInto(nest.generic.body);
}

//===----------------------------------------------------------------------===//
// Description
//===----------------------------------------------------------------------===//

/// The worker instructions that one scalar operation is priced at.
static int countInstructions(ScalarOp op) {
  if (op == ScalarOp::Constant || op == ScalarOp::Scalar ||
      op == ScalarOp::Accumulator)
    return 0;
  return isSlow(op) ? 20 : 3;
}

namespace {

struct Generic {
  int64_t numScalars;
  const KernelNest *nest;

  static constexpr KernelKind kKind = KernelKind::Generic;
  static constexpr StringRef kName = "generic";
  static constexpr ArgumentSpec kArguments[] = {
      option("scalars", 0, kMaxKernelRegisters - 1),
      loopsArgument<&GenericKernel::parallel>("parallel"),
      loopsArgument<&GenericKernel::reduction>("reduction"),
      {.name = "operands",
       .kind = ArgumentSpec::Kind::Text,
       .print = printOperands,
       .parse = parseOperands},
      {.name = "body",
       .kind = ArgumentSpec::Kind::Text,
       .print = printBody,
       .parse = parseBody}};
  static constexpr PriceStatus kPrice = PriceStatus::Guess;

  const GenericKernel &get() const { return nest->generic; }

  Shape getExtents() const {
    Shape extents = get().parallel;
    extents.append(get().reduction);
    return extents;
  }

  bool isUsedBy(ScalarOp op, int64_t operand) const {
    return llvm::any_of(get().body.instructions, [&](const auto &instruction) {
      return instruction.op == op && instruction.immediate == operand;
    });
  }

  /// The lowest and highest current element of an operand.
  std::pair<int64_t, int64_t> getReach(const GenericOperand &operand) const {
    int64_t low = operand.offset, high = operand.offset;
    for (auto [stride, extent] : llvm::zip_equal(operand.strides, getExtents()))
      (stride < 0 ? low : high) += stride * (extent - 1);
    return {low, high};
  }

  std::string checkOperand(size_t number) const {
    const GenericOperand &operand = get().operands[number];
    if (operand.type == ScalarType::BF16 || operand.type == ScalarType::F64)
      return "has a type that the card lacks";
    if (operand.strides.size() != getExtents().size())
      return "needs one stride per loop";
    if (!llvm::all_of(operand.strides, isStride) || !isStride(operand.offset) ||
        operand.size < 0 || operand.size > kLargestSize)
      return "is too large";
    bool gathered = isUsedBy(ScalarOp::Gather, number);
    if (gathered && (number == 0 || operand.size == 0))
      return "is gathered from, so it must be an input with a size";
    auto [low, high] = getReach(operand);
    if ((!gathered || isUsedBy(ScalarOp::Load, number)) &&
        (low < 0 || high >= (operand.size != 0 ? operand.size : kLargestSize)))
      return "is walked outside its buffer";
    return {};
  }

  bool storesEachOnce() const {
    ArrayRef<int64_t> strides = get().operands[0].strides;
    SmallVector<std::pair<int64_t, int64_t>> walk;
    for (auto [stride, extent] : llvm::zip(strides, get().parallel))
      walk.emplace_back(stride, extent);
    return visitsOnce(walk) &&
           llvm::all_of(strides.drop_front(walk.size()),
                        [](int64_t stride) { return stride == 0; });
  }

  /// Whether the operand, loop or scalar that an instruction names exists.
  bool hasReferent(const ScalarInstruction &instruction) const {
    uint64_t number = instruction.immediate;
    if (instruction.op == ScalarOp::Load || instruction.op == ScalarOp::Gather)
      return number < get().operands.size() &&
             get().operands[number].type == instruction.type;
    if (instruction.op == ScalarOp::LoopIndex)
      return number < getExtents().size();
    return instruction.op != ScalarOp::Scalar || number < uint64_t(numScalars);
  }

  std::string check() const {
    const auto &[parallel, reduction, operands, scalars, body] = get();
    if (parallel.size() + reduction.size() > kMostLoops)
      return llvm::formatv("there are more than {0} loops", kMostLoops);
    int64_t iterations = 1;
    for (int64_t extent : getExtents()) {
      if (extent < 1 ||
          extent > std::min(kLargestSize, kMostIterations / iterations))
        return "a loop is empty or too long";
      iterations *= extent;
    }
    if (operands.empty() || operands.size() + numScalars > kMaxKernelRegisters)
      return llvm::formatv("operands and scalars must fill 1 to {0} registers",
                           kMaxKernelRegisters);
    if (llvm::Error error = body.verify())
      return llvm::toString(std::move(error));
    for (auto [value, instruction] : llvm::enumerate(body.instructions))
      if (!hasReferent(instruction))
        return llvm::formatv("%{0} names no such operand, loop or scalar",
                             value);
    for (size_t number = 0; number < operands.size(); ++number)
      if (std::string reason = checkOperand(number); !reason.empty())
        return llvm::formatv("operand {0} {1}", number, reason);
    if (body.getType(body.result) != operands[0].type)
      return "the body's result does not have the output's type";
    if (!storesEachOnce())
      return "the output must have one element per parallel iteration";
    return {};
  }

  Operands operands() const {
    static constexpr StringRef kNames[kMaxKernelRegisters] = {
        "output",  "input 1", "input 2", "input 3",
        "input 4", "input 5", "input 6", "input 7"};
    Operands all;
    for (auto [number, operand] : llvm::enumerate(get().operands)) {
      int bytes = getByteSize(operand.type);
      int64_t span =
          operand.size != 0 ? operand.size : getReach(operand).second + 1;
      all.push_back(input(kNames[number], span * bytes, bytes));
      all.back().inPlace = number > 0 && operand == get().operands[0] &&
                           !isUsedBy(ScalarOp::Gather, number);
    }
    all[0].written = true;
    all[0].read = isUsedBy(ScalarOp::Load, 0);
    return all;
  }

  /// The workers share the parallel iterations; a reduction is not split.
  int64_t cycles() const {
    const ScalarBody &body = get().body;
    int64_t instructions = countInstructions(ScalarOp::Load); // The store.
    for (auto [instruction, repeated] :
         llvm::zip_equal(body.instructions, findRepeated(body)))
      instructions += countInstructions(instruction.op) *
                      (repeated ? getNumElements(get().reduction) : 1);
    return 6 * up(getNumElements(get().parallel), kNumWorkers) * instructions;
  }

  int64_t run(const Call &call) const { return interpret(get(), call); }
};

} // namespace

ArrayRef<Description> kernels::describeGeneric() {
  return kDescriptions<Generic>;
}

Kernel Kernel::generic(const GenericKernel &kernel) {
  auto nest = std::make_shared<KernelNest>();
  nest->generic = kernel;
  // The count is held once, with the numeric arguments.
  int scalars = std::exchange(nest->generic.numScalars, 0);
  return KernelStorage::create(Generic::kKind, {scalars}, std::move(nest));
}
