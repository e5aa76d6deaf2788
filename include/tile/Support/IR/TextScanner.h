//===- TextScanner.h - MLIR text, before it is parsed -----------*- C++ -*-===//

#ifndef TILE_SUPPORT_IR_TEXTSCANNER_H
#define TILE_SUPPORT_IR_TEXTSCANNER_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace tile {

/// Cuts MLIR text into tokens without recursion, so that a reader can hold the
/// text to its limits before MLIR's parser sees it. Whatever is malformed is
/// left for that parser to report.
class TextScanner {
public:
  explicit TextScanner(llvm::StringRef text) : text(text) {}

  /// The next string, word, arrow or single character. It is empty at the end.
  llvm::StringRef takeToken();

  /// How many brackets are open after the last token.
  size_t getDepth() const { return awaited.size(); }
  /// How many bytes lie before the end of the last token.
  size_t getPosition() const { return position; }
  /// The line on which the last token ends, from 1.
  size_t countLines() const {
    return text.take_front(position).count('\n') + 1;
  }

  /// Whether `token` begins an attribute that holds affine expressions, which
  /// nest one deeper with each operator and so without brackets.
  static bool isAffineKeyword(llvm::StringRef token) {
    return token == "affine_map" || token == "affine_set";
  }

private:
  llvm::StringRef text;
  size_t position = 0;
  /// What closes each open bracket.
  std::string awaited;
};

} // namespace tile

#endif // TILE_SUPPORT_IR_TEXTSCANNER_H
