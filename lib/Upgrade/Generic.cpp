//===- Generic.cpp - The old kernel of loops around a scalar body ---------===//
//
//   generic<parallel "100", reduction "8", operands "f32 [1 0]; f32 [8 1]",
//           body "%0 = constant.f32 0; %1 = accumulator.f32 0; %2 = load.f32 1;
//                 %3 = addf.f32 %1 %2; %4 = sqrt.f32 %3; carry %0 %3; store
//                 %4">
//
// An operand is a type and its strides, then perhaps `at` its first element and
// `of` its size. Each `carry` gives an accumulator its initial and next values.
// What is stored is the value in the reduction's last iteration.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Target/Layout/FloatFormats.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tile;
using namespace tile::upgrade;
using enum ScalarType;

constexpr size_t kMostLoops = 32, kMostStatements = 1 << 16;
constexpr int64_t kLargest = CallWriter::kLargest,
                  kMostIterations = int64_t{1} << 36;

namespace {
using Words = SmallVector<StringRef>;

struct Operand {
  ScalarType type;
  planner::Place place;
  Index strides;
  int64_t offset = 0, size = 0;

  Array walk() const {
    return Array::strided(type, place, strides).shifted(offset);
  }
};

/// Translates a body. FP8 values are held as F32.
class Translator {
public:
  Translator(CallWriter &writer, Body &body, ArrayRef<Operand> operands,
             size_t numLoops)
      : writer(writer), body(body), builder(body.builder), operands(operands),
        numLoops(numLoops) {}

  void run(StringRef text, bool reduces);

private:
  /// Fails on a number that is not below `count`, and then returns nothing.
  std::optional<size_t> parseNumber(StringRef word, size_t count);
  Value lookUp(StringRef word);
  Type getHeldType(ScalarType type) {
    return body.getType(type == F8 ? F32 : type);
  }
  Value hold(Value element) {
    return element.getType() == body.getType(F8) ? body.widen(element).value
                                                 : element;
  }

  /// These return null for what is not valid.
  TypedAttr parseConstant(ArrayRef<StringRef> definition);
  Value translate(ArrayRef<StringRef> definition);
  Value translateLeaf(StringRef mnemonic, StringRef number);
  Value gather(const Operand &table, Value offset);
  Value apply(StringRef mnemonic, ScalarType type, ValueRange arguments);
  Value resize(Value integer, Type type, bool isSigned);

  CallWriter &writer;
  Body &body;
  ImplicitLocOpBuilder &builder;
  ArrayRef<Operand> operands;
  size_t numLoops;
  /// The words after each `=`, and their values so far.
  SmallVector<Words, 0> definitions;
  SmallVector<Value> values, accumulators;
};
} // namespace

static Words splitWords(StringRef text) {
  Words words;
  llvm::SplitString(text, words);
  return words;
}

std::optional<size_t> Translator::parseNumber(StringRef word, size_t count) {
  size_t number = 0;
  if (writer.require(llvm::to_integer(word.ltrim('%'), number, 10) &&
                         number < count,
                     "its body names '" + word + "', which does not exist"))
    return number;
  return std::nullopt;
}

Value Translator::lookUp(StringRef word) {
  std::optional<size_t> number = parseNumber(word, values.size());
  return number ? values[*number] : nullptr;
}

TypedAttr Translator::parseConstant(ArrayRef<StringRef> definition) {
  StringRef name = definition.front();
  if (definition.size() != 2 || !name.consume_front("constant."))
    return nullptr;
  ScalarType type = writer.parseType(name);
  Type held = getHeldType(type);
  if (float real; isFloat(type) && llvm::to_float(definition[1], real))
    return builder.getFloatAttr(held, roundFloat(type, real));
  if (int64_t integer;
      !isFloat(type) && llvm::to_integer(definition[1], integer, 10))
    return builder.getIntegerAttr(
        held, APInt(64, integer).trunc(held.getIntOrFloatBitWidth()));
  return nullptr;
}

Value Translator::translateLeaf(StringRef mnemonic, StringRef word) {
  ArrayRef<uint32_t> scalars = writer.call.scalars;
  if (mnemonic == "load")
    if (auto number = parseNumber(word, operands.size()))
      return hold(body.load(operands[*number].walk()));
  if (mnemonic == "accumulator")
    if (auto number = parseNumber(word, accumulators.size()))
      return accumulators[*number];
  if (mnemonic == "scalar")
    if (auto number = parseNumber(word, scalars.size()))
      return body.pass(builder.getI32Type(), scalars[*number]);
  if (mnemonic == "index")
    if (auto number = parseNumber(word, numLoops)) {
      Index steps(numLoops);
      steps[*number] = 1;
      return body.count(Array::strided(I8, {0}, steps));
    }
  return nullptr;
}

Value Translator::resize(Value integer, Type type, bool isSigned) {
  if (integer.getType() == type)
    return integer;
  if (integer.getType().getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return arith::TruncIOp::create(builder, type, integer);
  if (isSigned)
    return arith::ExtSIOp::create(builder, type, integer);
  return arith::ExtUIOp::create(builder, type, integer);
}

/// The element that lies `offset` past the current one, or 0 outside the table.
Value Translator::gather(const Operand &table, Value offset) {
  if (table.size == 0 || !offset.getType().isInteger())
    return nullptr;
  Type i32 = builder.getI32Type(), i64 = builder.getI64Type();
  Value current =
      body.count(Array::strided(I8, {0, table.offset}, table.strides));
  current = resize(current, i64, /*isSigned=*/true);
  Value position = arith::AddIOp::create(
      builder, current, resize(offset, i64, /*isSigned=*/true));
  Value isInside = arith::CmpIOp::create(
      builder, arith::CmpIPredicate::ult, position,
      resize(body.pass(i32, table.size), i64, /*isSigned=*/false));
  auto ifInside = [&](Value value) -> Value {
    Value zero = arith::ConstantOp::create(
        builder, builder.getZeroAttr(value.getType()));
    return arith::SelectOp::create(builder, isInside, value, zero);
  };
  Array whole{.type = table.type, .place = table.place, .reach = table.size};
  return ifInside(hold(
      body.gather(whole, ifInside(resize(position, i32, /*isSigned=*/true)))));
}

Value Translator::apply(StringRef mnemonic, ScalarType type,
                        ValueRange arguments) {
  // A conversion could go to any width, whatever its name.
  if (arguments.size() == 1 &&
      isFloat(type) == isa<FloatType>(arguments[0].getType())) {
    if (isFloat(type) && (mnemonic == "extf" || mnemonic == "truncf"))
      return hold(body.narrow(body.widen(arguments[0]), type));
    if (!isFloat(type) &&
        llvm::is_contained({"extsi", "extui", "trunci"}, mnemonic))
      return resize(arguments[0], body.getType(type), mnemonic != "extui");
  }

  auto [name, predicate] = mnemonic.split('_');
  auto opName = RegisteredOperationName::lookup(("arith." + name).str(),
                                                builder.getContext());
  if (!opName)
    opName = RegisteredOperationName::lookup(("math." + name).str(),
                                             builder.getContext());
  if (!opName)
    return nullptr;
  Operation *op = builder.create(
      OperationState(builder.getLoc(), *opName, arguments, getHeldType(type)));
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    if (auto known = arith::symbolizeCmpFPredicate(predicate))
      compare.setPredicate(*known);
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    if (auto known = arith::symbolizeCmpIPredicate(predicate))
      compare.setPredicate(*known);
  if (failed(verify(op)) || !mid::isScalarArithmetic(op))
    return nullptr;
  return type == F8 ? hold(body.narrow({op->getResult(0)}, F8))
                    : op->getResult(0);
}

Value Translator::translate(ArrayRef<StringRef> definition) {
  if (TypedAttr constant = parseConstant(definition))
    return arith::ConstantOp::create(builder, constant);
  auto [mnemonic, type] = definition.consume_front().split('.');
  if (definition.empty())
    return nullptr;
  if (mnemonic == "gather") {
    std::optional<size_t> table =
        parseNumber(definition.front(), operands.size());
    Value offset = lookUp(definition.back());
    return table && offset ? gather(operands[*table], offset) : nullptr;
  }
  if (!definition.front().starts_with('%'))
    return translateLeaf(mnemonic, definition.front());
  auto arguments = llvm::map_to_vector(
      definition, [&](StringRef word) { return lookUp(word); });
  return llvm::is_contained(arguments, nullptr)
             ? nullptr
             : apply(mnemonic, writer.parseType(type), arguments);
}

void Translator::run(StringRef text, bool reduces) {
  SmallVector<std::pair<StringRef, StringRef>> carries;
  StringRef stored;
  for (StringRef statement : llvm::split(text, ';')) {
    Words words = splitWords(statement);
    if (words.size() == 2 && words[0] == "store")
      stored = words[1];
    else if (words.size() == 3 && words[0] == "carry")
      carries.emplace_back(words[1], words[2]);
    else if (writer.require(words.size() > 2 && words[1] == "=" &&
                                definitions.size() < kMostStatements,
                            "cannot read '" + statement.trim() + "'"))
      definitions.emplace_back(llvm::drop_begin(words, 2));
  }

  for (StringRef initial : llvm::make_first_range(carries)) {
    std::optional<size_t> number = parseNumber(initial, definitions.size());
    TypedAttr constant = number ? parseConstant(definitions[*number]) : nullptr;
    if (!writer.require(bool(constant),
                        "an accumulator must start from a constant"))
      return;
    accumulators.push_back(
        reduces ? body.carry(constant)
                : arith::ConstantOp::create(builder, constant).getResult());
  }
  for (const Words &definition : definitions)
    if (!writer.require(bool(values.emplace_back(translate(definition))),
                        "cannot translate '" + llvm::join(definition, " ") +
                            "'"))
      return;

  Value result = lookUp(stored);
  ScalarType type = operands.front().type;
  if (!writer.require(result && result.getType() == getHeldType(type),
                      "it stores another type than its output's"))
    return;
  if (reduces) {
    bool isCarried = false;
    for (auto [accumulator, word] :
         llvm::zip(accumulators, llvm::make_second_range(carries))) {
      Value next = lookUp(word);
      if (!writer.require(next && next.getType() == accumulator.getType(),
                          "an accumulator changes its type"))
        return;
      body.update(accumulator, next);
      isCarried |= next == result;
    }
    // Only what is carried outlives the last iteration.
    if (!isCarried)
      body.update(body.carry(builder.getZeroAttr(result.getType())), result);
  }
  body.store(operands.front().walk(),
             type == F8 ? body.narrow({result}, F8) : result);
}

static Operand parseOperand(CallWriter &writer, StringRef text, size_t number) {
  auto [type, afterType] = text.trim().split(" [");
  auto [strides, afterStrides] = afterType.split(']');
  auto [offset, size] = afterStrides.split(" of ");
  Operand operand{writer.parseType(type), writer.getOperand(number), {}};
  for (StringRef word : splitWords(strides))
    operand.strides.push_back(writer.parseInteger(word, -kLargest));
  if (offset.consume_front(" at "))
    operand.offset = writer.parseInteger(offset, -kLargest);
  if (!size.empty())
    operand.size = writer.parseInteger(size, 0);
  return operand;
}

static void generic(CallWriter &writer) {
  Words loops = splitWords(writer.getText("parallel"));
  size_t numParallel = loops.size();
  llvm::append_range(loops, splitWords(writer.getText("reduction")));
  Shape extents;
  for (int64_t iterations = 1; StringRef loop : loops)
    iterations *= extents.emplace_back(writer.parseInteger(
        loop, 1, std::min(kLargest, kMostIterations / iterations)));

  SmallVector<Operand> operands;
  for (StringRef text : llvm::split(writer.getText("operands"), ';')) {
    operands.push_back(parseOperand(writer, text, operands.size()));
    writer.require(operands.back().strides.size() == extents.size(),
                   "an operand needs one stride for each loop");
  }
  if (!writer.require(!operands.empty(), "it has no output") ||
      !writer.require(extents.size() <= kMostLoops, "it has too many loops") ||
      !writer.require(
          llvm::all_of(llvm::drop_begin(operands.front().strides, numParallel),
                       std::logical_not()),
          "its output moves in a reduction"))
    return;
  writer.run(extents, extents.size() - numParallel, [&](Body &body) {
    Translator(writer, body, operands, extents.size())
        .run(writer.getText("body"), extents.size() > numParallel);
  });
}

ArrayRef<Meaning> upgrade::getGenericKernels() {
  static constexpr Meaning kMeaning = {"generic", generic};
  return kMeaning;
}

size_t upgrade::countOperands(const NamedKernel &kernel) {
  return kernel.name == "generic" ? kernel["operands"].count(';') + 1
                                  : abi::kMaxOperands;
}
