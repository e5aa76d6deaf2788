//===- Options.h - Options in JSON, read into a struct ----------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_RUN_OPTIONS_H
#define TILE_LIB_UNIVERSE_RUN_OPTIONS_H

#include "tile/Support/Error.h"
#include "tile/Support/Json.h"
#include "tile/Support/LLVM.h"

#include <variant>

namespace tile::universe {

/// Returns the flag that sets `key`, such as "--cut-step".
std::string getFlag(StringRef key);

/// The values that a number, or each number of a list, may have.
struct Bounds {
  int64_t least = 0, greatest = 0;
};

/// These name the flag in their errors. A list is an array, or text with
/// commas.
llvm::Error readOption(StringRef key, const Json &value, Bounds bounds,
                       int64_t &target);
llvm::Error readOption(StringRef key, const Json &value, Bounds bounds,
                       double &target);
llvm::Error readOption(StringRef key, const Json &value, Bounds bounds,
                       bool &target);
llvm::Error readOption(StringRef key, const Json &value, Bounds bounds,
                       std::string &target);
llvm::Error readOption(StringRef key, const Json &value, Bounds bounds,
                       std::vector<int64_t> &target);
llvm::Error readOption(StringRef key, const Json &value, Bounds bounds,
                       std::vector<std::string> &target);

/// Refuses `changed` unless it equals `stored`, and names the flags that differ
/// and what the `subject`, such as "run", has for them.
llvm::Error checkUnchanged(const Json &stored, const Json &changed,
                           StringRef subject);

/// A key, and the member of `Struct` that it sets.
template <typename Struct>
struct Option {
  llvm::StringLiteral key;
  std::variant<int64_t Struct::*, double Struct::*, bool Struct::*,
               std::string Struct::*, std::vector<int64_t> Struct::*,
               std::vector<std::string> Struct::*>
      member;
  Bounds bounds{};
};

template <typename Struct>
class OptionTable {
public:
  template <size_t N>
  constexpr explicit OptionTable(const Option<Struct> (&options)[N])
      : options(options) {}

  /// Sets the members that `given` names. Other keys are errors.
  llvm::Error read(const Json &given, Struct &target) const {
    for (const auto &[key, value] : given.items()) {
      const Option<Struct> *option = find(key);
      if (!option)
        return makeError("there is no option '{0}'", key);
      auto assign = [&](auto member) {
        return readOption(option->key, value, option->bounds, target.*member);
      };
      if (llvm::Error error = std::visit(assign, option->member))
        return error;
    }
    return llvm::Error::success();
  }

  Json write(const Struct &source) const {
    Json object;
    for (const Option<Struct> &option : options)
      std::visit([&](auto member) { object[option.key] = source.*member; },
                 option.member);
    return object;
  }

  /// Returns `object` without the keys that are no options.
  Json select(const Json &object) const {
    Json selected = Json::object();
    for (const Option<Struct> &option : options)
      if (object.contains(option.key))
        selected[option.key] = object.at(option.key);
    return selected;
  }

private:
  const Option<Struct> *find(StringRef key) const {
    auto found = std::ranges::find(options, key, &Option<Struct>::key);
    return found == options.end() ? nullptr : found;
  }

  ArrayRef<Option<Struct>> options;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_RUN_OPTIONS_H
