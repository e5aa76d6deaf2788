//===- Mutators.cpp - Edits that often leave an input readable ------------===//
//
// Random bytes seldom get past a parser, and what lies behind it matters more.
//
//===----------------------------------------------------------------------===//

#include "Fuzz.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace tile;
using namespace tile::fuzz;

/// A number near `old`, or near a power of two. Wrapping around is welcome.
static uint64_t mutateNumber(uint64_t old, Random &random) {
  constexpr int kWidths[] = {8, 15, 16, 20, 30, 31, 32, 40, 62, 63};
  uint64_t sign = random() % 2 == 0 ? 1 : -1;
  switch (random() % 8) {
  case 0:
    return random() % 3;
  case 1:
    return random() % 20;
  case 2:
    return old + sign;
  case 3:
    return old + (sign << random() % 15);
  case 4:
    return sign == 1 ? old * 2 : old / 2;
  case 5:
    return sign == 1 ? kNumTiles - random() % 2 : -(random() % 2 * old + 1);
  default:
    return (uint64_t{1} << kWidths[random() % std::size(kWidths)]) -
           random() % 2;
  }
}

void fuzz::mutateField(std::string &bytes, Random &random) {
  size_t width = size_t{1} << random() % 4;
  if (bytes.size() < width)
    return;
  size_t offset = random() % (bytes.size() - width + 1);
  if (random() % 4 != 0)
    offset -= offset % width;
  uint64_t field = 0;
  std::memcpy(&field, &bytes[offset], width);
  field = mutateNumber(field, random);
  std::memcpy(&bytes[offset], &field, width);
}

/// The length of the number, name, word or other character at the start.
static size_t measureToken(StringRef text) {
  auto isInName = [](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '.';
  };
  if (text.starts_with("0x"))
    return 2 + text.drop_front(2).take_while(llvm::isHexDigit).size();
  if (llvm::isDigit(text.front()))
    return text.take_while(llvm::isDigit).size();
  // An x parts the extents of a shape.
  if (text.front() != 'x' &&
      (llvm::isAlpha(text.front()) || StringRef("%#@").contains(text.front())))
    return 1 + text.drop_front().take_while(isInName).size();
  return 1;
}

/// Tokens of one class can stand for each other.
static char classify(StringRef token) {
  if (llvm::isDigit(token.front()))
    return '0';
  if (llvm::isAlpha(token.front()))
    return token.contains('.') ? '.' : 'a';
  return token.front();
}

/// A random token of the class, or an empty one.
static StringRef pick(ArrayRef<StringRef> tokens, char wanted, Random &random) {
  auto found = llvm::filter_to_vector(
      tokens, [&](StringRef token) { return classify(token) == wanted; });
  return found.empty() ? StringRef() : found[random() % found.size()];
}

static std::string mutateTokens(StringRef text, Random &random) {
  constexpr StringRef kClasses = "00000000%%##@aa.,";
  SmallVector<StringRef> tokens;
  for (StringRef rest = text; !rest.empty();
       rest = rest.drop_front(tokens.back().size()))
    tokens.push_back(rest.take_front(measureToken(rest)));
  StringRef old;
  for (size_t tries = 0; old.empty() && tries < kClasses.size(); ++tries)
    old = pick(tokens, kClasses[random() % kClasses.size()], random);
  if (old.empty())
    return text.str();

  // Drop an element of a list, or say it twice.
  if (old == ",") {
    size_t begin = old.data() - text.data();
    StringRef element =
        text.slice(begin, text.find_first_of(",])>}\n", begin + 1));
    StringRef twice = random() % 2 == 0 ? element : "";
    return (text.take_front(begin) + twice + twice +
            text.drop_front(begin + element.size()))
        .str();
  }

  std::string fresh = pick(tokens, classify(old), random).str();
  if (uint64_t number; !old.getAsInteger(0, number) && random() % 4 != 0)
    fresh = llvm::itostr(mutateNumber(number, random));
  // Changing every occurrence keeps types and sizes in agreement.
  bool everywhere = random() % 4 == 0;
  for (StringRef &token : tokens)
    if (token.data() == old.data() || (everywhere && token == old))
      token = fresh;
  return llvm::join(tokens, "");
}

static std::string mutateLines(StringRef text, Random &random) {
  auto lines = llvm::to_vector(llvm::split(text, '\n'));
  size_t line = random() % lines.size();
  size_t other =
      random() % 2 == 0 ? random() % lines.size() : (line + 1) % lines.size();
  switch (random() % 3) {
  case 0:
    lines.erase(lines.begin() + line);
    break;
  case 1:
    std::swap(lines[line], lines[other]);
    break;
  default:
    lines.insert(lines.begin() + other, lines[line]);
  }
  return llvm::join(lines, "\n");
}

void fuzz::mutateText(std::string &text, Random &random) {
  text = random() % 5 == 0 ? mutateLines(text, random)
                           : mutateTokens(text, random);
}
