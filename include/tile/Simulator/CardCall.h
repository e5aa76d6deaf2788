//===- CardCall.h - One card's part in a call -------------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_CARDCALL_H
#define TILE_SIMULATOR_CARDCALL_H

#include "tile/Package/Package.h"
#include "tile/Simulator/Report.h"

namespace tile {

struct CardCall {
  /// Its place in the pipeline, unless the model has only one card.
  std::optional<size_t> card;
  const Package *package;
  Report report = {};
  /// Empty, unless one was asked for.
  Trace trace = {};
  /// The entry point's index in this card's package, and its name if the model
  /// has several.
  unsigned entry = 0;
  std::string entryName = {};

  /// Puts the card before a name or a message, if there are several.
  std::string label(StringRef text) const;
};

/// The report of cards that run one after the other. Their phases follow each
/// other, and what is the most on a tile is the most on any card.
Report addUp(ArrayRef<CardCall> calls);

} // namespace tile

#endif // TILE_SIMULATOR_CARDCALL_H
