//===- ScalarBody.cpp - Building, checking and spelling scalar bodies -----===//

#include "tile/Target/ScalarBody.h"

#include "Interpreter.h"

#include "tile/Support/Error.h"
#include "tile/Target/FloatFormats.h"

#include "llvm/ADT/StringExtras.h"

#include <bit>
#include <charconv>
#include <cmath>

using namespace tile;
using kernels::getBitWidth;

/// Keeps the price of any kernel from overflowing.
constexpr size_t kMostInstructions = 1 << 16;

namespace {

enum class Signature {
  Leaf,
  Gather,
  Select,
  IntUnary,
  IntBinary,
  IntCompare,
  FloatUnary,
  FloatBinary,
  FloatCompare,
  IntToInt,
  FloatToFloat,
  IntToFloat,
  FloatToInt,
  Bitcast
};

struct OpInfo {
  llvm::StringLiteral mnemonic;
  Signature signature;
  bool slow;
};

constexpr OpInfo kOps[] = {
#define TILE_SCALAR_OP(Name, mnemonic, signature, slow)                        \
  {mnemonic, Signature::signature, slow},
#include "tile/Target/ScalarOps.def"
};

} // namespace

static Signature getSignature(ScalarOp op) { return kOps[int(op)].signature; }

static bool hasImmediate(ScalarOp op) {
  return getSignature(op) == Signature::Leaf || op == ScalarOp::Gather;
}

StringRef tile::stringifyScalarOp(ScalarOp op) {
  return kOps[int(op)].mnemonic;
}

std::optional<ScalarOp> tile::symbolizeScalarOp(StringRef mnemonic) {
  for (auto [number, info] : llvm::enumerate(kOps))
    if (info.mnemonic == mnemonic)
      return ScalarOp(number);
  return std::nullopt;
}

bool tile::isSlow(ScalarOp op) { return kOps[int(op)].slow; }

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

static ScalarValue append(ScalarBody &body, ScalarInstruction instruction) {
  body.instructions.push_back(std::move(instruction));
  return body.instructions.size() - 1;
}

ScalarValue ScalarBody::constantInt(ScalarType type, int64_t value) {
  return append(*this, {ScalarOp::Constant,
                        type,
                        {},
                        llvm::SignExtend64(value, getBitWidth(type))});
}

ScalarValue ScalarBody::constantFloat(ScalarType type, double value) {
  // All NaNs are spelled alike, so they must be alike.
  float rounded = isFloat(type) ? roundFloat(type, value) : 0;
  if (std::isnan(rounded))
    rounded = NAN;
  return append(
      *this, {ScalarOp::Constant, type, {}, std::bit_cast<uint32_t>(rounded)});
}

ScalarValue ScalarBody::load(ScalarType type, int operand) {
  return append(*this, {ScalarOp::Load, type, {}, operand});
}

ScalarValue ScalarBody::gather(ScalarType type, int operand,
                               ScalarValue offset) {
  return append(*this, {ScalarOp::Gather, type, {offset}, operand});
}

ScalarValue ScalarBody::loopIndex(int loop) {
  return append(*this, {ScalarOp::LoopIndex, ScalarType::I32, {}, loop});
}

ScalarValue ScalarBody::scalar(int number) {
  return append(*this, {ScalarOp::Scalar, ScalarType::I32, {}, number});
}

ScalarValue ScalarBody::accumulator(ScalarValue initial) {
  ScalarValue value = append(*this, {ScalarOp::Accumulator,
                                     getType(initial),
                                     {},
                                     int64_t(accumulators.size())});
  accumulators.push_back({initial, value});
  return value;
}

void ScalarBody::update(ScalarValue accumulator, ScalarValue next) {
  assert(instructions[accumulator].op == ScalarOp::Accumulator);
  accumulators[instructions[accumulator].immediate].next = next;
}

ScalarValue ScalarBody::apply(ScalarOp op, ScalarType type,
                              ArrayRef<ScalarValue> operands) {
  return append(*this, {op, type, SmallVector<ScalarValue, 3>(operands)});
}

//===----------------------------------------------------------------------===//
// Verifying
//===----------------------------------------------------------------------===//

static bool matches(Signature signature, ScalarType result,
                    ArrayRef<ScalarType> types) {
  auto are = [&](size_t count, bool floats) {
    return types.size() == count && llvm::all_equal(types) &&
           isFloat(types[0]) == floats;
  };
  switch (signature) {
  case Signature::Leaf:
    return types.empty();
  case Signature::Gather:
    return are(1, false);
  case Signature::Select:
    return types == ArrayRef({ScalarType::I1, result, result});
  case Signature::IntUnary:
  case Signature::FloatUnary:
    return are(1, signature == Signature::FloatUnary) && types[0] == result;
  case Signature::IntBinary:
  case Signature::FloatBinary:
    return are(2, signature == Signature::FloatBinary) && types[0] == result;
  case Signature::IntCompare:
  case Signature::FloatCompare:
    return are(2, signature == Signature::FloatCompare) &&
           result == ScalarType::I1;
  case Signature::IntToInt:
  case Signature::FloatToInt:
    return are(1, signature == Signature::FloatToInt) && !isFloat(result);
  case Signature::IntToFloat:
  case Signature::FloatToFloat:
    return are(1, signature == Signature::FloatToFloat) && isFloat(result);
  case Signature::Bitcast:
    return types.size() == 1 && getBitWidth(types[0]) == getBitWidth(result);
  }
  llvm_unreachable("unknown signature");
}

static llvm::Error verifyInstruction(const ScalarBody &body,
                                     ScalarValue value) {
  const auto &[op, type, operands, immediate] = body.instructions[value];
  if (type == ScalarType::BF16 || type == ScalarType::F64)
    return makeError("the card has no {0}", stringifyScalarType(type));
  SmallVector<ScalarType, 3> types;
  for (ScalarValue operand : operands) {
    if (operand < 0 || operand >= value)
      return makeError("%{0} is not defined yet", operand);
    types.push_back(body.getType(operand));
  }
  bool isRegister = op == ScalarOp::LoopIndex || op == ScalarOp::Scalar;
  if (!matches(getSignature(op), type, types) ||
      (isRegister && type != ScalarType::I32))
    return makeError("'{0}' does not take these operands or give this type",
                     stringifyScalarOp(op));
  if (op == ScalarOp::Accumulator &&
      (uint64_t(immediate) >= body.accumulators.size() ||
       body.getType(body.accumulators[immediate].next) != type))
    return makeError("there is no accumulator {0} of this type", immediate);
  return llvm::Error::success();
}

llvm::Error ScalarBody::verify() const {
  if (instructions.size() > kMostInstructions)
    return makeError("a body has at most {0} instructions", kMostInstructions);
  auto exists = [&](size_t value) { return value < instructions.size(); };
  if (!exists(result))
    return makeError("the result %{0} is not defined", result);
  for (auto [initial, next] : accumulators)
    if (!exists(initial) || !exists(next) ||
        instructions[initial].op != ScalarOp::Constant ||
        getType(initial) != getType(next))
      return makeError("an accumulator must start from a constant of the type "
                       "of its next value");
  for (size_t value = 0; value < instructions.size(); ++value)
    if (llvm::Error error = verifyInstruction(*this, value))
      return addContext(std::move(error), "%" + llvm::Twine(value));
  return llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static std::string printImmediate(const ScalarInstruction &instruction) {
  if (instruction.op != ScalarOp::Constant || !isFloat(instruction.type))
    return std::to_string(instruction.immediate);
  auto value = std::bit_cast<float>(uint32_t(instruction.immediate));
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

std::string ScalarBody::str() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (auto [value, instruction] : llvm::enumerate(instructions)) {
    os << '%' << value << " = " << stringifyScalarOp(instruction.op) << '.'
       << stringifyScalarType(instruction.type);
    if (hasImmediate(instruction.op))
      os << ' ' << printImmediate(instruction);
    for (ScalarValue operand : instruction.operands)
      os << " %" << operand;
    os << "; ";
  }
  for (auto [initial, next] : accumulators)
    os << "carry %" << initial << " %" << next << "; ";
  os << "store %" << result;
  return text;
}

static bool parseValue(StringRef word, ScalarValue &value) {
  return word.consume_front("%") && llvm::to_integer(word, value, 10);
}

static bool parseConstant(StringRef word, ScalarType type, ScalarBody &body) {
  if (float value; isFloat(type) && llvm::to_float(word, value))
    body.constantFloat(type, value);
  else if (int64_t value; !isFloat(type) && llvm::to_integer(word, value, 10))
    body.constantInt(type, value);
  else
    return false;
  return true;
}

/// Parses the words after the `=`.
static bool parseInstruction(ArrayRef<StringRef> words, ScalarBody &body) {
  auto [mnemonic, typeName] = words.consume_front().split('.');
  std::optional<ScalarOp> op = symbolizeScalarOp(mnemonic);
  std::optional<ScalarType> type = symbolizeScalarType(typeName);
  if (!op || !type)
    return false;
  if (op == ScalarOp::Constant)
    return words.size() == 1 && parseConstant(words[0], *type, body);
  ScalarInstruction &instruction =
      body.instructions[append(body, {*op, *type})];
  if (hasImmediate(*op) &&
      (words.empty() ||
       !llvm::to_integer(words.consume_front(), instruction.immediate, 10)))
    return false;
  return llvm::all_of(words, [&](StringRef word) {
    return parseValue(word, instruction.operands.emplace_back());
  });
}

static bool parseStatement(StringRef text, bool isLast, ScalarBody &body) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  if (isLast)
    return words.size() == 2 && words[0] == "store" &&
           parseValue(words[1], body.result);
  if (words.size() == 3 && words[0] == "carry") {
    auto &[initial, next] = body.accumulators.emplace_back();
    return parseValue(words[1], initial) && parseValue(words[2], next);
  }
  ScalarValue value;
  return words.size() >= 3 && parseValue(words[0], value) &&
         size_t(value) == body.instructions.size() && words[1] == "=" &&
         parseInstruction(ArrayRef(words).drop_front(2), body);
}

llvm::Expected<ScalarBody> ScalarBody::parse(StringRef text) {
  ScalarBody body;
  SmallVector<StringRef> statements;
  text.split(statements, ';');
  for (const StringRef &statement : statements)
    if (!parseStatement(statement, &statement == &statements.back(), body))
      return makeError("cannot read the statement '{0}'", statement.trim());
  if (llvm::Error error = body.verify())
    return error;
  return body;
}
