//===- JsonSchema.cpp - Streaming through JSON of a known shape -----------===//

#include "JsonSchema.h"

#include "tile/Support/Gzip.h"
#include "tile/Support/Json.h"

using namespace tile;

namespace {

class SchemaSax final : public nlohmann::json_sax<Json> {
public:
  SchemaSax(ArrayRef<JsonNode> schema, JsonVisitor &visitor)
      : schema(schema), visitor(visitor), elementOf(schema.size(), kUnlisted) {
    for (auto [index, node] : llvm::enumerate(schema))
      if (node.parent >= 0 && node.key.empty())
        elementOf[node.parent] = index;
  }

  bool null() override {
    return next == kUnlisted || schema[next].optional || reject("null");
  }
  bool boolean(bool value) override { return reject(value ? "true" : "false"); }
  bool binary(binary_t &) override { return reject("binary data"); }
  bool number_float(double, const std::string &text) override {
    return reject(text);
  }
  bool number_integer(int64_t value) override {
    return reject(llvm::Twine(value));
  }
  bool number_unsigned(uint64_t value) override {
    if (!expects(JsonKind::Integer) || value > UINT32_MAX)
      return reject(llvm::Twine(value));
    return succeeds(visitor.visitInteger(next, value));
  }
  bool string(std::string &value) override {
    if (!expects(JsonKind::String))
      return reject("a string");
    visitor.visitString(next, value);
    return true;
  }
  bool start_object(size_t) override {
    return open(JsonKind::Object, "an object");
  }
  bool start_array(size_t) override { return open(JsonKind::Array, "a list"); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(std::string &name) override;
  bool parse_error(size_t, const std::string &,
                   const Json::exception &error) override {
    return succeeds(makeJsonError(error));
  }

  std::string failure;

private:
  static constexpr int kUnlisted = -1;

  struct OpenValue {
    int node;
    /// A bit for each node that has been a member so far.
    uint32_t seen = 0;
  };

  bool expects(JsonKind kind) const {
    return next != kUnlisted && schema[next].kind == kind;
  }
  int getElementOf(int node) const {
    return node == kUnlisted ? kUnlisted : elementOf[node];
  }
  bool open(JsonKind kind, StringRef description);
  bool close();
  bool reject(const llvm::Twine &found);
  bool succeeds(llvm::Error error);

  ArrayRef<JsonNode> schema;
  JsonVisitor &visitor;
  SmallVector<int> elementOf;
  SmallVector<OpenValue> stack;
  /// The node of the value that comes next.
  int next = 0;
  std::string lastKey;
};

} // namespace

bool SchemaSax::succeeds(llvm::Error error) {
  if (!error)
    return true;
  if (std::string place = visitor.describePlace(); !place.empty())
    error = addContext(std::move(error), place);
  failure = llvm::toString(std::move(error));
  return false;
}

/// Fails, unless the value is one to skip.
bool SchemaSax::reject(const llvm::Twine &found) {
  if (next == kUnlisted)
    return true;
  constexpr std::array<StringRef, 4> wanted = {
      "an object", "a list", "an integer from 0 to 4294967295", "a string"};
  int named = next;
  while (named > 0 && schema[named].key.empty())
    named = schema[named].parent;
  std::string what =
      named == 0 ? "the file" : '"' + schema[named].key.str() + '"';
  return succeeds(makeError("expected {0} {1} {2}, but found {3}",
                            wanted[size_t(schema[next].kind)],
                            named == next ? "as" : "in", what, found.str()));
}

bool SchemaSax::key(std::string &name) {
  OpenValue &object = stack.back();
  if (object.node == kUnlisted)
    return true;
  next = elementOf[object.node];
  if (next != kUnlisted) {
    lastKey = name;
    return true;
  }
  for (auto [index, node] : llvm::enumerate(schema)) {
    if (node.parent != object.node || node.key != name)
      continue;
    if (object.seen >> index & 1)
      return succeeds(makeError("\"{0}\" is given twice", name));
    object.seen |= 1U << index;
    next = index;
    break;
  }
  return true;
}

bool SchemaSax::open(JsonKind kind, StringRef description) {
  if (!(expects(kind) ? succeeds(visitor.enter(next, lastKey))
                      : reject(description)))
    return false;
  stack.push_back({next});
  next = getElementOf(next);
  return true;
}

bool SchemaSax::close() {
  OpenValue value = stack.pop_back_val();
  next = stack.empty() ? kUnlisted : getElementOf(stack.back().node);
  if (value.node == kUnlisted)
    return true;
  if (elementOf[value.node] == kUnlisted)
    for (auto [index, node] : llvm::enumerate(schema))
      if (node.parent == value.node && !node.optional &&
          !(value.seen >> index & 1))
        return succeeds(makeError("\"{0}\" is missing", node.key));
  return succeeds(visitor.leave(value.node));
}

llvm::Error tile::visitJson(StringRef json, ArrayRef<JsonNode> schema,
                            JsonVisitor &visitor) {
  std::string inflated;
  if (isGzip(json)) {
    if (llvm::Error error = gunzip(json).moveInto(inflated))
      return error;
    json = inflated;
  }
  SchemaSax sax(schema, visitor);
  if (Json::sax_parse(json.begin(), json.end(), &sax))
    return llvm::Error::success();
  return llvm::createStringError(sax.failure);
}
