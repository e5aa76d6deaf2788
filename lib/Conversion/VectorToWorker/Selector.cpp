//===- Selector.cpp - What the patterns of instruction selection share ----===//

#include "Selector.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

int worker::getLanes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

int worker::getLaneBytes(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth() / 8;
}

class Patterns::Pattern final : public ConversionPattern {
public:
  Pattern(const TypeConverter &converter, MLIRContext *context, StringRef name,
          Function select, Facts &facts)
      : ConversionPattern(name, /*benefit=*/1, context), converter(converter),
        select(std::move(select)), facts(facts) {}

  LogicalResult
  matchAndRewrite(Operation *op, Operands operands,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<Type> types;
    if (failed(converter.convertTypes(op->getResultTypes(), types)))
      return rewriter.notifyMatchFailure(op, "no register holds the result");
    Selector selector(op->getLoc(), rewriter, facts);
    Selection selection = select(selector, op, operands);
    if (!selection)
      return rewriter.notifyMatchFailure(op, "the hardware lacks it");
    rewriter.replaceOpWithMultiple(op, *selection);
    return success();
  }

private:
  /// Not the base's, which would cast a zero register to a writable one.
  const TypeConverter &converter;
  Function select;
  Facts &facts;
};

void Patterns::add(StringRef name, Function select) {
  set.add<Pattern>(converter, set.getContext(), name, std::move(select), facts);
}

Value Selector::getKnownConstant(File file, uint32_t bits) {
  Value value = getConstant(file, bits);
  facts.constants[value] = bits;
  return value;
}

Value Selector::computeInteger(Opcode opcode, Value left, Value right) {
  bool commutes =
      llvm::is_contained({Opcode::Add, Opcode::Mul, Opcode::And, Opcode::Or,
                          Opcode::Min, Opcode::Max, Opcode::Cmpeq},
                         opcode);
  if (commutes && facts.constants.contains(left))
    std::swap(left, right);
  if (auto known = facts.constants.find(left); known != facts.constants.end())
    if (int32_t number = known->second; findForm(opcode, {number, right}))
      return compute(opcode, {number, right});
  if (auto known = facts.constants.find(right);
      known != facts.constants.end()) {
    int64_t number = int32_t(known->second);
    SmallVector<std::pair<Opcode, int64_t>, 2> forms = {{opcode, number}};
    if (opcode == Opcode::Sub)
      forms.emplace_back(Opcode::Add, -number);
    if (opcode == Opcode::And)
      forms.emplace_back(Opcode::Andc, ~number);
    for (auto [form, immediate] : forms)
      if (findForm(form, {left, immediate}))
        return compute(form, {left, immediate});
  }
  return compute(opcode, {left, right});
}

Value Selector::computeFloat(StringRef name, int laneBytes, Value left,
                             Value right) {
  static constexpr std::pair<StringLiteral, StringLiteral> kMirrors[] = {
      {"add", "add"},     {"mul", "mul"},     {"cmpeq", "cmpeq"},
      {"cmpne", "cmpne"}, {"cmplt", "cmpgt"}, {"cmpgt", "cmplt"},
      {"cmple", "cmpge"}, {"cmpge", "cmple"}};
  // Only the first source can be a broadcast.
  if (facts.scalars.contains(right) && !facts.scalars.contains(left)) {
    auto *mirror = llvm::find_if(
        kMirrors, [&](const auto &entry) { return entry.first == name; });
    if (mirror != std::end(kMirrors)) {
      name = mirror->second;
      std::swap(left, right);
    }
  }
  bool isPair = getRegisterType(left).getWidth() == 2;
  StringRef prefix = laneBytes == 4 ? (isPair ? "f32v2" : "f32")
                                    : (isPair ? "f16v4" : "f16v2");
  Opcode opcode = *ipu::symbolizeOpcode((prefix + name).str());
  if (Value scalar = facts.scalars.lookup(left)) {
    Argument first(
        laneBytes == 4 ? ipu::OperandKind::AB : ipu::OperandKind::ABL, scalar);
    if (findForm(opcode, {first, right}))
      return compute(opcode, {first, right});
  }
  return compute(opcode, {left, right});
}

Value Selector::computeBits(Opcode opcode, Value left, Value right) {
  bool leftIsZero = getRegisterType(left).isFixed();
  if (leftIsZero || getRegisterType(right).isFixed())
    return opcode == Opcode::Andc || leftIsZero == (opcode == Opcode::And)
               ? left
               : right;
  if (getRegisterType(left).getWidth() == 2)
    opcode = *ipu::symbolizeOpcode((ipu::stringifyOpcode(opcode) + "64").str());
  return compute(opcode, {left, right});
}

Parts Selector::toWords(ValueRange parts) {
  Parts words;
  for (Value part : parts) {
    if (getRegisterType(part).getWidth() == 1) {
      words.push_back(part);
      continue;
    }
    auto [low, high] = split(part);
    words.append(toWords({low, high}));
  }
  return words;
}

Parts Selector::fromWords(ValueRange words) {
  if (words.size() == 1)
    return words;
  Parts pairs;
  for (size_t word = 0; word < words.size(); word += 2)
    pairs.push_back(join(words[word], words[word + 1]));
  return pairs;
}

Parts Selector::pack(ValueRange items, int bytes) {
  if (bytes >= 4 || items.size() == 1)
    return items;
  Parts packed;
  for (size_t item = 0; item < items.size(); item += 2)
    packed.push_back(
        compute(bytes == 1 ? Opcode::Shuf8x8lo : Opcode::Sort4x16lo,
                {items[item], items[item + 1]}));
  return pack(packed, 2 * bytes);
}

Parts Selector::broadcast(Value scalar, Type type) {
  int lanes = getLanes(type);
  if (getRegisterType(scalar).getFile() == File::M || lanes == 1)
    return Parts(lanes, scalar);
  int bytes = getLaneBytes(type);
  Value word = scalar;
  if (!getRegisterType(scalar).isFixed())
    for (int filled = bytes; filled < 4; filled *= 2)
      word = pack({word, word}, filled).front();
  Value part = lanes * bytes > 4 ? join(word, word) : word;
  if (!getRegisterType(scalar).isFixed())
    facts.scalars[part] = scalar;
  return Parts(std::max(lanes * bytes / 8, 1), part);
}
