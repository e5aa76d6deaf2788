//===- JsonFwd.h - Names the type of JSON values ----------------*- C++ -*-===//
//
// For headers. Code that makes or reads a value includes Json.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_JSONFWD_H
#define TILE_SUPPORT_JSONFWD_H

#include <nlohmann/json_fwd.hpp>

namespace tile {

template <typename T, typename = void>
struct JsonSerializer;

/// nlohmann::json, but with conversions that refuse to change a value.
using Json =
    nlohmann::basic_json<std::map, std::vector, std::string, bool, int64_t,
                         uint64_t, double, std::allocator, JsonSerializer>;

} // namespace tile

#endif // TILE_SUPPORT_JSONFWD_H
