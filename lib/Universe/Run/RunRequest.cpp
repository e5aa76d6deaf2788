//===- RunRequest.cpp - A request's options, in LLVM's JSON and ours ------===//

#include "tile/Support/Json.h"
#include "tile/Support/Utf8.h"
#include "tile/Universe/Universe.h"

using namespace tile;
using namespace tile::universe;

static Json fromLlvm(const llvm::json::Value &value) {
  if (const llvm::json::Object *members = value.getAsObject()) {
    Json object = Json::object();
    for (const auto &[key, member] : *members)
      object[key.str()] = fromLlvm(member);
    return object;
  }
  if (const llvm::json::Array *elements = value.getAsArray()) {
    Json list = Json::array();
    for (const llvm::json::Value &element : *elements)
      list.push_back(fromLlvm(element));
    return list;
  }
  if (std::optional<StringRef> text = value.getAsString())
    return *text;
  if (std::optional<int64_t> whole = value.getAsInteger())
    return *whole;
  if (std::optional<double> real = value.getAsNumber())
    return *real;
  return value.getAsBoolean();
}

static llvm::json::Value toLlvm(const Json &value) {
  if (value.is_object()) {
    llvm::json::Object object;
    for (const auto &[key, member] : value.items())
      object[repairUtf8(key)] = toLlvm(member);
    return object;
  }
  if (value.is_array())
    return llvm::json::Array(llvm::map_range(value, toLlvm));
  if (std::optional<StringRef> text = getText(value))
    return repairUtf8(*text);
  if (std::optional<int64_t> whole = getInteger(value))
    return *whole;
  if (std::optional<StringRef> digits = getWideDigits(value))
    return std::strtod(digits->str().c_str(), nullptr);
  if (value.is_number())
    return value.get<double>();
  return value.get<std::optional<bool>>();
}

Json RunRequest::getOptions() const {
  return fromLlvm(llvm::json::Object(options));
}

void RunRequest::setOptions(const Json &object) {
  assert(object.is_object() && "options have names");
  options = std::move(*toLlvm(object).getAsObject());
}
