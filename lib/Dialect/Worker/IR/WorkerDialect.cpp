//===- WorkerDialect.cpp - The dialect, its types and attributes ----------===//

#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;

#include "tile/Dialect/Worker/IR/WorkerDialect.cpp.inc"
#include "tile/Dialect/Worker/IR/WorkerEnums.cpp.inc"
#include "tile/Dialect/Worker/IR/WorkerInterfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Worker/IR/WorkerTypes.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/Worker/IR/WorkerAttributes.cpp.inc"

void WorkerDialect::initialize() {
  addTypes<RegisterType>();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tile/Dialect/Worker/IR/WorkerAttributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Worker/IR/WorkerOps.cpp.inc"
      >();
  registerInstructions();
}

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

/// In the order of `File`.
static constexpr StringLiteral kFileLetters = "mas";

int worker::getNumAllocatable(File file) {
  switch (file) {
  case File::M:
    return ipu::kNumWritableM;
  case File::A:
    return ipu::kNumWritableA;
  case File::Slot:
    return tile::abi::kMaxFramePages * kSlotsPerPage;
  }
  llvm_unreachable("unknown register file");
}

Type RegisterType::parseBare(AsmParser &parser) {
  SMLoc location = parser.getCurrentLocation();
  StringRef name;
  int number = -1;
  if (parser.parseKeyword(&name))
    return {};
  bool allocated = succeeded(parser.parseOptionalLess());
  if (allocated && (parser.parseInteger(number) || parser.parseGreater()))
    return {};

  if (!is_contained({"m", "m2", "a", "a2", "a4", "s", "s2"}, name)) {
    parser.emitError(location, "expected m, m2, a, a2, a4, s or s2");
    return {};
  }
  auto file = static_cast<File>(kFileLetters.find(name.front()));
  int width = name.size() == 1 ? 1 : name.back() - '0';
  int end = file == File::Slot ? getNumAllocatable(file) : ipu::kNumRegisters;
  if (allocated && (number < 0 || number >= end || number % width != 0)) {
    parser.emitError(location, "expected a multiple of ")
        << width << " below " << end;
    return {};
  }
  return get(parser.getContext(), file, width, number);
}

void RegisterType::printBare(AsmPrinter &printer) const {
  printer << kFileLetters.substr(static_cast<int>(getFile()), 1);
  if (getWidth() > 1)
    printer << getWidth();
  if (isAllocated())
    printer << '<' << getNumber() << '>';
}

Type WorkerDialect::parseType(DialectAsmParser &parser) const {
  return RegisterType::parseBare(parser);
}

void WorkerDialect::printType(Type type, DialectAsmPrinter &printer) const {
  cast<RegisterType>(type).printBare(printer);
}

//===----------------------------------------------------------------------===//
// Trips
//===----------------------------------------------------------------------===//

/// In the order of `Trips::Kind`.
static constexpr StringLiteral kRelations[] = {"", "+", "at_least", "below"};

llvm::hash_code tile::hash_value(const Trips &trips) {
  return llvm::hash_combine(trips.kind, trips.word, trips.constant);
}

static ParseResult parseRelation(AsmParser &parser, Trips::Kind &kind) {
  if (succeeded(parser.parseOptionalPlus()))
    kind = Trips::Kind::Count;
  else if (succeeded(parser.parseOptionalKeyword("at_least")))
    kind = Trips::Kind::AtLeast;
  else if (succeeded(parser.parseOptionalKeyword("below")))
    kind = Trips::Kind::Below;
  else
    return parser.emitError(parser.getCurrentLocation(),
                            "expected '+', 'at_least' or 'below'");
  return success();
}

Attribute TripsAttr::parse(AsmParser &parser, Type) {
  Trips trips;
  if (parser.parseLess() ||
      (succeeded(parser.parseOptionalKeyword("word")) &&
       (parser.parseInteger(trips.word) ||
        parseRelation(parser, trips.kind))) ||
      parser.parseInteger(trips.constant) || parser.parseGreater())
    return {};
  return get(parser.getContext(), trips);
}

void TripsAttr::print(AsmPrinter &printer) const {
  Trips trips = getValue();
  printer << '<';
  if (trips.kind != Trips::Kind::Constant)
    printer << "word " << trips.word << ' '
            << kRelations[static_cast<int>(trips.kind)] << ' ';
  printer << trips.constant << '>';
}

//===----------------------------------------------------------------------===//
// Operand rules
//===----------------------------------------------------------------------===//

static constexpr std::pair<StringLiteral, bool OperandRule::*> kFlags[] = {
    {"read", &OperandRule::read},
    {"written", &OperandRule::written},
    {"interleaved", &OperandRule::interleaved},
    {"in_place", &OperandRule::inPlace}};
static constexpr std::pair<StringLiteral, int OperandRule::*> kNumbers[] = {
    {"align", &OperandRule::alignment},
    {"apart_from", &OperandRule::apartFrom},
    {"over_read", &OperandRule::overRead}};

llvm::hash_code tile::hash_value(const OperandRule &rule) {
  return llvm::hash_combine(rule.read, rule.written, rule.alignment,
                            rule.interleaved, rule.inPlace, rule.apartFrom,
                            rule.overRead);
}

Attribute OperandAttr::parse(AsmParser &parser, Type) {
  OperandRule rule;
  auto parseOne = [&]() -> ParseResult {
    for (auto [name, flag] : kFlags)
      if (succeeded(parser.parseOptionalKeyword(name)))
        return rule.*flag = true, success();
    for (auto [name, number] : kNumbers)
      if (succeeded(parser.parseOptionalKeyword(name)))
        return parser.parseInteger(rule.*number);
    return parser.emitError(parser.getCurrentLocation(),
                            "expected a rule for an operand");
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseOne))
    return {};
  return get(parser.getContext(), rule);
}

void OperandAttr::print(AsmPrinter &printer) const {
  OperandRule rule = getValue();
  llvm::ListSeparator comma;
  printer << '<';
  for (auto [name, flag] : kFlags)
    if (rule.*flag)
      printer << StringRef(comma) << name;
  for (auto [name, number] : kNumbers)
    if (rule.*number != OperandRule().*number)
      printer << StringRef(comma) << name << ' ' << rule.*number;
  printer << '>';
}
