//===- Json.h - Reads and writes JSON ---------------------------*- C++ -*-===//
//
// A reader is straight code inside `decodeJson`: `get`, `getRequired` and
// `rejectJson` throw, and the error then names the place, as in
// "expected an integer at $.cuts[3].depth".
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_JSON_H
#define TILE_SUPPORT_JSON_H

#include "tile/Support/Error.h"
#include "tile/Support/JsonFwd.h"
#include "tile/Support/LLVM.h"

#include <nlohmann/json.hpp>

#include <optional>

namespace tile {

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

/// Refuses deep nesting, since copying and printing a value recurse. Of a key
/// that is given twice, the last value counts.
llvm::Expected<Json> parseJson(StringRef text);

/// Writes U+FFFD for what is not UTF-8, and null for a number that is not
/// finite. Without `indent`, the text is one line.
std::string dumpJson(const Json &value, int indent = -1);

llvm::Error writeJsonFile(StringRef path, const Json &value);

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

/// An integer beyond int64_t would lose digits as a double. So it is a binary
/// value, which no text gives otherwise, and holds its sign and digits.
Json makeWideInteger(StringRef digits);

// These return nothing for a value of another kind. 2.0 is an integer.
std::optional<StringRef> getWideDigits(const Json &value);
std::optional<int64_t> getInteger(const Json &value);
std::optional<StringRef> getText(const Json &value);

/// Returns null unless `object` is one, and has `key`.
const Json &getOptional(const Json &object, StringRef key);

//===----------------------------------------------------------------------===//
// Decoding
//===----------------------------------------------------------------------===//

/// Like `at`, but the error names the place.
const Json &getRequired(const Json &object, StringRef key);

/// Rejects a value that is not a list.
const std::vector<Json> &getList(const Json &value);

/// `expected` is what should stand in the place of `value`, such as "a list".
[[noreturn]] void rejectJson(const Json &value, const llvm::Twine &expected);

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

template <typename T, typename>
struct JsonSerializer : nlohmann::adl_serializer<T> {};

template <>
struct JsonSerializer<bool> : nlohmann::adl_serializer<bool> {
  static void from_json(const Json &json, bool &target);
};

template <>
struct JsonSerializer<std::string> : nlohmann::adl_serializer<std::string> {
  static void from_json(const Json &json, std::string &target);
};

/// The library's own would take 1.5 for 1, true for 1, and -1 for 2^64 - 1.
template <std::integral T>
struct JsonSerializer<T> : nlohmann::adl_serializer<T> {
  static void from_json(const std::same_as<Json> auto &json, T &target) {
    using Limits = std::numeric_limits<T>;
    constexpr int64_t least = Limits::min(),
                      greatest = std::min<uint64_t>(Limits::max(), INT64_MAX);
    std::optional<int64_t> number = getInteger(json);
    if (!number || *number < least || *number > greatest)
      rejectJson(json, "an integer from " + llvm::Twine(least) + " to " +
                           llvm::Twine(greatest));
    target = static_cast<T>(*number);
  }
};

template <typename T>
struct JsonSerializer<std::vector<T>>
    : nlohmann::adl_serializer<std::vector<T>> {
  static void from_json(const std::same_as<Json> auto &json,
                        std::vector<T> &target) {
    target.clear();
    for (const auto &element : getList(json))
      target.push_back(element.template get<T>());
  }
};

/// Nothing is null.
template <typename T>
struct JsonSerializer<std::optional<T>> {
  static void to_json(std::same_as<Json> auto &json,
                      const std::optional<T> &value) {
    if (value)
      json = *value;
  }
  static void from_json(const std::same_as<Json> auto &json,
                        std::optional<T> &target) {
    target.reset();
    if (!json.is_null())
      target = json.template get<T>();
  }
};

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

/// Words what was thrown while `root` was read.
llvm::Error makeJsonError(const std::exception &exception,
                          const Json &root = {});

/// What `getRequired` and `rejectJson` throw.
struct JsonMismatch : std::runtime_error {
  JsonMismatch(const std::string &problem, const Json &value,
               StringRef missingKey = "")
      : runtime_error(problem), value(&value), missingKey(missingKey) {}

  /// Only its address is used, to find it in the document.
  const Json *value;
  std::string missingKey;
};

/// Returns `decode(root)`, or else what it throws. It returns an Error, an
/// Expected, or nothing for a success.
template <typename Decode,
          typename Result = std::invoke_result_t<Decode, const Json &>>
std::conditional_t<std::is_void_v<Result>, llvm::Error, Result>
decodeJson(const Json &root, Decode decode) {
  try {
    if constexpr (std::is_void_v<Result>) {
      decode(root);
      return llvm::Error::success();
    } else {
      return decode(root);
    }
  } catch (const JsonMismatch &mismatch) {
    return makeJsonError(mismatch, root);
  } catch (const Json::exception &exception) {
    return makeJsonError(exception);
  }
}

/// The same for the document that `text` holds.
template <typename Decode>
auto decodeJsonText(StringRef text, Decode decode) {
  llvm::Expected<Json> root = parseJson(text);
  return root ? decodeJson(*root, decode) : root.takeError();
}

} // namespace tile

/// Shows a value in a message.
template <>
struct llvm::format_provider<tile::Json> {
  static void format(const tile::Json &value, raw_ostream &os, StringRef);
};

#endif // TILE_SUPPORT_JSON_H
