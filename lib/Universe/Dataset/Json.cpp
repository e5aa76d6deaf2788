//===- Json.cpp - JSON with 128-bit integers ------------------------------===//

#include "tile/Universe/Json.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

constexpr llvm::StringLiteral digitsKey = "$digits";

/// The parser recurses; a run's files nest five deep.
constexpr int maxNesting = 64;

std::optional<UInt128> universe::parseUInt128(StringRef digits) {
  UInt128 value = 0;
  for (char digit : digits)
    if (!llvm::isDigit(digit) || __builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, digit - '0', &value))
      return std::nullopt;
  return digits.empty() ? std::nullopt : std::optional(value);
}

json::Value universe::makeWideInteger(UInt128 magnitude, bool isNegative) {
  uint64_t words[] = {static_cast<uint64_t>(magnitude),
                      static_cast<uint64_t>(magnitude >> 64)};
  std::string digits = llvm::toString(llvm::APInt(128, words), 10, false);
  return json::Object{{digitsKey, isNegative ? "-" + digits : digits}};
}

static std::optional<StringRef> getWideDigits(const json::Value &value) {
  const json::Object *object = value.getAsObject();
  std::optional<StringRef> digits =
      object ? object->getString(digitsKey) : std::nullopt;
  return digits && parseUInt128(digits->ltrim('-')) ? digits : std::nullopt;
}

bool universe::isWideInteger(const json::Value &value) {
  return getWideDigits(value).has_value();
}

static bool isTooWide(StringRef token) {
  StringRef digits = token.drop_front(token.starts_with("-"));
  int64_t value = 0;
  return !digits.empty() && llvm::all_of(digits, llvm::isDigit) &&
         token.getAsInteger(10, value);
}

/// Returns the length of the string, number or other character at the start.
static size_t measureToken(StringRef text) {
  if (text.front() != '"')
    return std::max<size_t>(1, text.find_first_not_of("+-.0123456789eE"));
  size_t end = 1;
  while (end < text.size() && text[end] != '"')
    end += text[end] == '\\' ? 2 : 1;
  return end + 1;
}

llvm::Expected<json::Value> universe::parseJson(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  std::string wrapped;
  int nesting = 0;
  while (!text.empty()) {
    StringRef token = text.take_front(measureToken(text));
    text = text.drop_front(token.size());
    nesting += (token == "[" || token == "{") - (token == "]" || token == "}");
    if (nesting > maxNesting)
      return makeError("JSON nests more than {0} deep", maxNesting);
    if (isTooWide(token))
      wrapped += ("{\"" + digitsKey + "\":\"" + token + "\"}").str();
    else
      wrapped += token;
  }
  return json::parse(wrapped);
}

static void print(json::OStream &stream, const json::Value &value) {
  if (std::optional<StringRef> digits = getWideDigits(value))
    return stream.rawValue(*digits);
  if (const json::Array *array = value.getAsArray())
    return stream.array([&] {
      for (const json::Value &element : *array)
        print(stream, element);
    });
  const json::Object *object = value.getAsObject();
  if (!object)
    return stream.value(value);
  stream.object([&] {
    for (const auto *entry : json::sortedElements(*object)) {
      stream.attributeBegin(entry->first);
      print(stream, entry->second);
      stream.attributeEnd();
    }
  });
}

std::string universe::printJson(const json::Value &value) {
  std::string text;
  llvm::raw_string_ostream output(text);
  json::OStream stream(output, /*IndentSize=*/1);
  print(stream, value);
  return text + "\n";
}

json::Value universe::toJSON(const Pcg64 &generator) {
  return json::Object{
      {"bit_generator", "PCG64"},
      {"state", json::Object{{"state", makeWideInteger(generator.state)},
                             {"inc", makeWideInteger(generator.increment)}}},
      {"has_uint32", generator.holdsHighHalf ? 1 : 0},
      {"uinteger", generator.highHalf}};
}

static bool readWideInteger(const json::Object *object, StringRef key,
                            UInt128 &target, json::Path path) {
  std::optional<UInt128> number;
  if (const json::Value *value = object ? object->get(key) : nullptr) {
    std::optional<StringRef> digits = getWideDigits(*value);
    number = digits ? parseUInt128(*digits)
                    : std::optional<UInt128>(value->getAsUINT64());
  }
  if (!number)
    path.field(key).report("expected an integer of at most 128 bits");
  target = number.value_or(0);
  return number.has_value();
}

bool universe::fromJSON(const json::Value &value, Pcg64 &generator,
                        json::Path path) {
  json::ObjectMapper mapper(value, path);
  int64_t holds = 0, half = 0;
  if (!mapper || !mapper.map("has_uint32", holds) ||
      !mapper.map("uinteger", half))
    return false;
  generator.holdsHighHalf = holds != 0;
  generator.highHalf = half;
  const json::Object *words = value.getAsObject()->getObject("state");
  json::Path wordsPath = path.field("state");
  return readWideInteger(words, "state", generator.state, wordsPath) &&
         readWideInteger(words, "inc", generator.increment, wordsPath);
}
