//===- TextScanner.cpp - MLIR text, before it is parsed -------------------===//

#include "tile/Support/IR/TextScanner.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

static bool isInWord(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.';
}

/// The bytes of the comment, space or token that `text` begins with. It may be
/// more than `text` has.
static size_t measureFirst(StringRef text) {
  if (text.starts_with("//"))
    return text.find_first_of("\r\n");
  if (text.starts_with("->") || text.starts_with("<="))
    return 2;
  if (text.front() == '"') {
    size_t end = 1;
    while (end < text.size() && text[end] != '"' && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  if (llvm::is_contained({'%', '#', '!', '^'}, text.front()))
    return text.find_if_not([](char c) { return isInWord(c) || c == '-'; }, 1);
  if (isInWord(text.front()) || text.front() == '@')
    return text.find_if_not(isInWord, 1);
  return 1;
}

StringRef tile::TextScanner::takeToken() {
  constexpr llvm::StringLiteral kOpeners = "([{<", kClosers = ")]}>";
  while (position < text.size()) {
    StringRef rest = text.drop_front(position);
    StringRef token = rest.take_front(measureFirst(rest));
    position += token.size();
    if (llvm::isSpace(token.front()) || token.starts_with("//"))
      continue;
    if (token.size() > 1)
      return token;
    if (awaited.ends_with(token.front()))
      awaited.pop_back();
    else if (size_t kind = kOpeners.find(token.front());
             kind != StringRef::npos)
      awaited.push_back(kClosers[kind]);
    return token;
  }
  return {};
}
