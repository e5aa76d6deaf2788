//===- Wiring.h - How the cards of a pipeline are joined --------*- C++ -*-===//

#ifndef TILE_PACKAGE_WIRING_H
#define TILE_PACKAGE_WIRING_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tile {

constexpr int kMostCards = 64;

/// What one of a card's arguments or results is in the whole model.
struct Port {
  /// A link is a tensor that the host takes from one card to later ones.
  enum class Kind : uint8_t { Argument, Result, Link };

  Kind kind = Kind::Argument;
  unsigned number = 0;

  /// As in "argument 0", "result 1" or "link 2".
  std::string str() const;
  static llvm::Expected<Port> parse(StringRef text);

  auto operator<=>(const Port &) const = default;
};

/// By the positions in a card's package.
struct Wiring {
  std::vector<Port> arguments, results;

  bool operator==(const Wiring &) const = default;
};

} // namespace tile

#endif // TILE_PACKAGE_WIRING_H
