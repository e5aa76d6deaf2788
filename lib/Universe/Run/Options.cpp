//===- Options.cpp - Options in JSON, read into a struct ------------------===//

#include "Options.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::universe;

std::string universe::getFlag(StringRef key) {
  std::string flag = "--" + key.str();
  llvm::replace(flag, '_', '-');
  return flag;
}

template <typename T>
static llvm::Error readNumber(StringRef key, const Json &value, Bounds bounds,
                              StringRef kind, T &target) {
  bool isOfKind =
      std::is_integral_v<T> ? getInteger(value).has_value() : value.is_number();
  if (isOfKind && bounds.least <= value.get_to(target) &&
      target <= bounds.greatest)
    return llvm::Error::success();
  return makeError("{0} must be {1} from {2} to {3}, not {4}", getFlag(key),
                   kind, bounds.least, bounds.greatest, value);
}

template <typename T>
static llvm::Error readPlain(StringRef key, const Json &value, bool isOfKind,
                             StringRef kind, T &target) {
  if (!isOfKind)
    return makeError("{0} must be {1}, not {2}", getFlag(key), kind, value);
  value.get_to(target);
  return llvm::Error::success();
}

/// Returns the elements of an array, the parts of a text between its commas, or
/// else `value` alone.
static Json getElements(const Json &value) {
  if (value.is_array())
    return value;
  std::optional<StringRef> text = getText(value);
  if (!text)
    return Json::array({value});
  Json::array_t parts;
  if (!text->trim().empty())
    for (StringRef part : llvm::split(*text, ','))
      parts.push_back(part.trim());
  return parts;
}

llvm::Error universe::readOption(StringRef key, const Json &value,
                                 Bounds bounds, int64_t &target) {
  return readNumber(key, value, bounds, "a whole number", target);
}

llvm::Error universe::readOption(StringRef key, const Json &value,
                                 Bounds bounds, double &target) {
  return readNumber(key, value, bounds, "a number", target);
}

llvm::Error universe::readOption(StringRef key, const Json &value, Bounds,
                                 bool &target) {
  return readPlain(key, value, value.is_boolean(), "true or false", target);
}

llvm::Error universe::readOption(StringRef key, const Json &value, Bounds,
                                 std::string &target) {
  return readPlain(key, value, value.is_string(), "text", target);
}

llvm::Error universe::readOption(StringRef key, const Json &value,
                                 Bounds bounds, std::vector<int64_t> &target) {
  target.clear();
  for (Json &element : getElements(value)) {
    int64_t number = 0;
    StringRef text = getText(element).value_or("");
    if (llvm::to_integer(text.ltrim('+'), number, 10))
      element = number;
    if (llvm::Error error = readNumber(key, element, bounds, "whole numbers",
                                       target.emplace_back()))
      return error;
  }
  return llvm::Error::success();
}

llvm::Error universe::readOption(StringRef key, const Json &value, Bounds,
                                 std::vector<std::string> &target) {
  Json list = getElements(value);
  return readPlain(key, list, llvm::all_of(list, std::mem_fn(&Json::is_string)),
                   "a list of texts", target);
}

llvm::Error universe::checkUnchanged(const Json &stored, const Json &changed,
                                     StringRef subject) {
  SmallVector<std::string> conflicts;
  for (const auto &[key, old] : stored.items()) {
    auto now = changed.find(key);
    if (now == changed.end() || *now == old)
      continue;
    if (now->is_boolean())
      conflicts.push_back(getFlag((now->get<bool>() ? "" : "no_") + key));
    else if (old.is_null() || getText(old) == "")
      conflicts.push_back(
          llvm::formatv("{0} (the {1} has none)", getFlag(key), subject));
    else
      conflicts.push_back(
          llvm::formatv("{0} (the {1} has {2})", getFlag(key), subject, old));
  }
  if (conflicts.empty())
    return llvm::Error::success();
  return makeError("these flags would change the {0}'s history: {1}", subject,
                   llvm::join(conflicts, ", "));
}
