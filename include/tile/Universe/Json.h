//===- Json.h - JSON with 128-bit integers ----------------------*- C++ -*-===//
//
// A run stores its generator's state as 128-bit JSON numbers, which llvm::json
// would round to doubles. In memory they are objects that hold the digits.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_UNIVERSE_JSON_H
#define TILE_UNIVERSE_JSON_H

#include "tile/Universe/Random.h"

namespace tile::universe {

std::optional<UInt128> parseUInt128(StringRef digits);

llvm::json::Value makeWideInteger(UInt128 magnitude, bool isNegative = false);
bool isWideInteger(const llvm::json::Value &value);

llvm::Expected<llvm::json::Value> parseJson(StringRef text);
std::string printJson(const llvm::json::Value &value);

/// The state of a generator, as NumPy writes it.
llvm::json::Value toJSON(const Pcg64 &generator);
bool fromJSON(const llvm::json::Value &value, Pcg64 &generator,
              llvm::json::Path path);

} // namespace tile::universe

#endif // TILE_UNIVERSE_JSON_H
