//===- Options.cpp - Options in JSON, read into a struct ------------------===//

#include "Options.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

std::string universe::getFlag(StringRef key) {
  std::string flag = "--" + key.str();
  llvm::replace(flag, '_', '-');
  return flag;
}

template <typename T>
static llvm::Error readNumber(StringRef key, const json::Value &value,
                              Bounds bounds, StringRef kind, T &target) {
  json::Path::Root root;
  if (json::fromJSON(value, target, root) && bounds.least <= target &&
      target <= bounds.greatest)
    return llvm::Error::success();
  return makeError("{0} must be {1} from {2} to {3}, not {4}", getFlag(key),
                   kind, bounds.least, bounds.greatest, value);
}

template <typename T>
static llvm::Error readPlain(StringRef key, const json::Value &value,
                             StringRef kind, T &target) {
  json::Path::Root root;
  if (json::fromJSON(value, target, root))
    return llvm::Error::success();
  return makeError("{0} must be {1}, not {2}", getFlag(key), kind, value);
}

/// Returns the elements of an array, the parts of a text between its commas, or
/// else `value` alone.
static json::Array getElements(const json::Value &value) {
  if (const json::Array *array = value.getAsArray())
    return *array;
  std::optional<StringRef> text = value.getAsString();
  if (!text)
    return json::Array{value};
  json::Array parts;
  if (!text->trim().empty())
    for (StringRef part : llvm::split(*text, ','))
      parts.push_back(part.trim().str());
  return parts;
}

llvm::Error universe::readOption(StringRef key, const json::Value &value,
                                 Bounds bounds, int64_t &target) {
  return readNumber(key, value, bounds, "a whole number", target);
}

llvm::Error universe::readOption(StringRef key, const json::Value &value,
                                 Bounds bounds, double &target) {
  return readNumber(key, value, bounds, "a number", target);
}

llvm::Error universe::readOption(StringRef key, const json::Value &value,
                                 Bounds, bool &target) {
  return readPlain(key, value, "true or false", target);
}

llvm::Error universe::readOption(StringRef key, const json::Value &value,
                                 Bounds, std::string &target) {
  return readPlain(key, value, "text", target);
}

llvm::Error universe::readOption(StringRef key, const json::Value &value,
                                 Bounds bounds, std::vector<int64_t> &target) {
  target.clear();
  for (json::Value &element : getElements(value)) {
    int64_t number = 0;
    StringRef text = element.getAsString().value_or("");
    if (llvm::to_integer(text.ltrim('+'), number, 10))
      element = number;
    if (llvm::Error error = readNumber(key, element, bounds, "whole numbers",
                                       target.emplace_back()))
      return error;
  }
  return llvm::Error::success();
}

llvm::Error universe::readOption(StringRef key, const json::Value &value,
                                 Bounds, std::vector<std::string> &target) {
  return readPlain(key, getElements(value), "a list of texts", target);
}

llvm::Error universe::checkUnchanged(const json::Object &stored,
                                     const json::Object &changed,
                                     StringRef subject) {
  SmallVector<std::string> conflicts;
  for (const auto *entry : json::sortedElements(stored)) {
    const auto &[key, old] = *entry;
    const json::Value *now = changed.get(key);
    if (!now || *now == old)
      continue;
    if (std::optional<bool> isOn = now->getAsBoolean())
      conflicts.push_back(getFlag((*isOn ? "" : "no_") + key.str()));
    else if (old == nullptr || old == "")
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
