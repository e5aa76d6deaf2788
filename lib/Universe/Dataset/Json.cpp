//===- Json.cpp - The JSON in a run's files -------------------------------===//

#include "tile/Universe/Json.h"

#include "tile/Support/Utf8.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <cmath>

using namespace tile;
using namespace tile::universe;

std::optional<UInt128> universe::parseUInt128(StringRef digits) {
  UInt128 value = 0;
  for (char digit : digits)
    if (!llvm::isDigit(digit) || __builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, digit - '0', &value))
      return std::nullopt;
  return digits.empty() ? std::nullopt : std::optional(value);
}

Json universe::toWideInteger(UInt128 magnitude, bool isNegative) {
  uint64_t words[] = {static_cast<uint64_t>(magnitude),
                      static_cast<uint64_t>(magnitude >> 64)};
  std::string digits = llvm::toString(llvm::APInt(128, words), 10, false);
  return makeWideInteger(isNegative ? "-" + digits : digits);
}

static void printText(llvm::raw_ostream &os, StringRef text) {
  os << '"';
  for (unsigned char byte : repairUtf8(text)) {
    if (byte >= ' ' && byte != '"' && byte != '\\')
      os << byte;
    else if (size_t i = StringRef("\"\\\t\n\r").find(byte);
             i != StringRef::npos)
      os << '\\' << R"("\tnr)"[i];
    else
      os << "\\u" << llvm::format_hex_no_prefix(byte, 4);
  }
  os << '"';
}

template <typename Value>
static void print(llvm::raw_ostream &os, const Value &value, unsigned depth) {
  if (value.is_structured() && !value.empty()) {
    llvm::ListSeparator comma(",");
    os << (value.is_object() ? '{' : '[');
    for (auto it = value.begin(); it != value.end(); ++it) {
      (os << comma << '\n').indent(depth + 1);
      if (value.is_object()) {
        printText(os, it.key());
        os << ": ";
      }
      print(os, *it, depth + 1);
    }
    (os << '\n').indent(depth) << (value.is_object() ? '}' : ']');
  } else if (value.is_number_integer()) {
    os << value.template get<int64_t>();
  } else if (auto *real = value.template get_ptr<const double *>();
             real && std::isfinite(*real)) {
    os << llvm::format("%.17g", *real);
  } else if (value.is_string()) {
    printText(os, value.template get_ref<const std::string &>());
  } else if (value.is_binary()) {
    os << llvm::toStringRef(ArrayRef<uint8_t>(value.get_binary()));
  } else {
    os << value.dump();
  }
}

template <typename Value>
static std::string printDocument(const Value &value) {
  SmallVector<char, 0> text;
  llvm::raw_svector_ostream os(text);
  print(os, value, /*depth=*/0);
  return (os.str() + "\n").str();
}

std::string universe::printJson(const Json &value) {
  return printDocument(value);
}

std::string universe::printOrderedJson(const nlohmann::ordered_json &value) {
  return printDocument(value);
}

void universe::to_json(Json &json, const Pcg64 &generator) {
  json = {{"bit_generator", "PCG64"},
          {"state",
           {{"state", toWideInteger(generator.state)},
            {"inc", toWideInteger(generator.increment)}}},
          {"has_uint32", generator.holdsHighHalf ? 1 : 0},
          {"uinteger", generator.highHalf}};
}

static UInt128 readUInt128(const Json &value) {
  if (std::optional<int64_t> narrow = getInteger(value); narrow >= 0)
    return *narrow;
  if (auto wide = parseUInt128(getWideDigits(value).value_or("")))
    return *wide;
  rejectJson(value, "an integer of at most 128 bits");
}

void universe::from_json(const Json &json, Pcg64 &generator) {
  generator.holdsHighHalf = getRequired(json, "has_uint32").get<int>() != 0;
  getRequired(json, "uinteger").get_to(generator.highHalf);
  const Json &words = getRequired(json, "state");
  generator.state = readUInt128(getRequired(words, "state"));
  generator.increment = readUInt128(getRequired(words, "inc"));
}
