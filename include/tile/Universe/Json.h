//===- Json.h - The JSON in a run's files -----------------------*- C++ -*-===//

#ifndef TILE_UNIVERSE_JSON_H
#define TILE_UNIVERSE_JSON_H

#include "tile/Support/Json.h"
#include "tile/Universe/Random.h"

namespace tile::universe {

std::optional<UInt128> parseUInt128(StringRef digits);

Json toWideInteger(UInt128 magnitude, bool isNegative = false);

/// Stored digests are taken over this text, so its spelling must never change,
/// as `dumpJson`'s may with the library. It also keeps wide integers.
std::string printJson(const Json &value);
std::string printOrderedJson(const nlohmann::ordered_json &value);

/// The state of a generator, as NumPy writes it.
void to_json(Json &json, const Pcg64 &generator);
void from_json(const Json &json, Pcg64 &generator);

} // namespace tile::universe

#endif // TILE_UNIVERSE_JSON_H
