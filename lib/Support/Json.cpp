//===- Json.cpp - Reads and writes JSON -----------------------------------===//

#include "tile/Support/Json.h"

#include "tile/Support/File.h"
#include "tile/Support/Utf8.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace tile;

/// No file of ours nests more than six deep.
constexpr size_t kMostNesting = 64;

/// The library quotes the whole token at which it stopped.
constexpr size_t kMostMessageBytes = 400;

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

namespace {

/// The library's own builder has no limit, and rounds wide integers.
class Builder final : public nlohmann::json_sax<Json> {
public:
  explicit Builder(Json &root) : slot(&root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override {
    // Only what has a minus sign comes here, and -0 should keep it.
    return add(value == 0 ? Json(-0.0) : Json(value));
  }
  bool number_unsigned(uint64_t value) override {
    return add(value > INT64_MAX ? makeWideInteger(llvm::utostr(value))
                                 : Json(value));
  }
  bool number_float(double value, const std::string &text) override {
    bool isWhole = llvm::all_of(StringRef(text).ltrim('-'), llvm::isDigit);
    return add(isWhole ? makeWideInteger(text) : Json(value));
  }
  bool string(std::string &value) override { return add(value); }
  bool binary(binary_t &) override { llvm_unreachable("text has none"); }
  bool start_object(size_t) override { return enter(Json::object()); }
  bool start_array(size_t) override { return enter(Json::array()); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool key(std::string &name) override {
    slot = &(*open.back())[name];
    return true;
  }
  bool parse_error(size_t, const std::string &,
                   const Json::exception &exception) override {
    failure = llvm::toString(makeJsonError(exception));
    return false;
  }

  std::string failure;

private:
  bool add(Json value) {
    if (!open.empty() && open.back()->is_array())
      slot = &open.back()->emplace_back();
    *slot = std::move(value);
    return true;
  }
  bool enter(Json container) {
    if (open.size() == kMostNesting) {
      failure = llvm::formatv("JSON nests more than {0} deep", kMostNesting);
      return false;
    }
    add(std::move(container));
    open.push_back(slot);
    return true;
  }
  bool leave() {
    open.pop_back();
    return true;
  }

  /// Where the latest value went, or the value of the latest key will go.
  Json *slot;
  SmallVector<Json *> open;
};

} // namespace

llvm::Expected<Json> tile::parseJson(StringRef text) {
  // The library would take it for the end.
  if (size_t place = text.find('\0'); place != StringRef::npos)
    return makeError("JSON must be text in UTF-8, but byte {0} is zero", place);
  Json root;
  Builder builder(root);
  if (!Json::sax_parse(text.begin(), text.end(), &builder))
    return llvm::createStringError(builder.failure);
  return root;
}

std::string tile::dumpJson(const Json &value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/false,
                    Json::error_handler_t::replace);
}

llvm::Error tile::writeJsonFile(StringRef path, const Json &value) {
  return writeFile(path, [&](llvm::raw_ostream &os) {
    os << dumpJson(value, /*indent=*/2) << '\n';
  });
}

void llvm::format_provider<Json>::format(const Json &value, raw_ostream &os,
                                         StringRef) {
  if (std::optional<StringRef> digits = getWideDigits(value))
    os << *digits;
  else if (value.is_number_float() && !std::isfinite(value.get<double>()))
    os << std::to_string(value.get<double>());
  else
    os << dumpJson(value);
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Json tile::makeWideInteger(StringRef digits) {
  return Json::binary({digits.bytes_begin(), digits.bytes_end()});
}

std::optional<StringRef> tile::getWideDigits(const Json &value) {
  if (!value.is_binary())
    return std::nullopt;
  return llvm::toStringRef(ArrayRef<uint8_t>(value.get_binary()));
}

std::optional<int64_t> tile::getInteger(const Json &value) {
  if (const auto *number = value.get_ptr<const uint64_t *>())
    return *number <= INT64_MAX ? std::optional<int64_t>(*number)
                                : std::nullopt;
  if (const auto *number = value.get_ptr<const int64_t *>())
    return *number;
  const auto *real = value.get_ptr<const double *>();
  if (real && std::trunc(*real) == *real && std::abs(*real) < 0x1p63)
    return static_cast<int64_t>(*real);
  return std::nullopt;
}

std::optional<StringRef> tile::getText(const Json &value) {
  if (const auto *text = value.get_ptr<const std::string *>())
    return *text;
  return std::nullopt;
}

const Json &tile::getOptional(const Json &object, StringRef key) {
  static const Json null;
  auto found = object.find(key);
  return found == object.end() ? null : *found;
}

//===----------------------------------------------------------------------===//
// Decoding
//===----------------------------------------------------------------------===//

const Json &tile::getRequired(const Json &object, StringRef key) {
  if (!object.is_object())
    rejectJson(object, "an object");
  auto found = object.find(key);
  if (found == object.end())
    throw JsonMismatch("missing value", object, key);
  return *found;
}

const Json::array_t &tile::getList(const Json &value) {
  if (!value.is_array())
    rejectJson(value, "a list");
  return value.get_ref<const Json::array_t &>();
}

void tile::rejectJson(const Json &value, const llvm::Twine &expected) {
  throw JsonMismatch(("expected " + expected).str(), value);
}

/// Returns the way from `from` down to `value`, such as ".cuts[3]".
static std::optional<std::string> findPlace(const Json &from,
                                            const Json *value) {
  if (&from == value)
    return "";
  if (from.is_structured())
    for (const auto &item : from.items())
      if (std::optional<std::string> rest = findPlace(item.value(), value))
        return (from.is_array() ? "[" + item.key() + "]" : "." + item.key()) +
               *rest;
  return std::nullopt;
}

llvm::Error tile::makeJsonError(const std::exception &exception,
                                const Json &root) {
  StringRef problem = exception.what();
  const auto *mismatch = dynamic_cast<const JsonMismatch *>(&exception);
  // The library's messages start with its own code.
  if (!mismatch)
    return llvm::createStringError(
        repairUtf8(problem.split("] ").second.take_front(kMostMessageBytes)));
  std::optional<std::string> place = findPlace(root, mismatch->value);
  if (!place)
    return makeError("{0}", problem);
  return makeError("{0} at ${1}{2}{3}", problem, *place,
                   mismatch->missingKey.empty() ? "" : ".",
                   mismatch->missingKey);
}

void JsonSerializer<bool>::from_json(const Json &json, bool &target) {
  if (!json.is_boolean())
    rejectJson(json, "true or false");
  target = json.get_ref<const bool &>();
}

void JsonSerializer<std::string>::from_json(const Json &json,
                                            std::string &target) {
  if (!json.is_string())
    rejectJson(json, "a string");
  target = json.get_ref<const std::string &>();
}
