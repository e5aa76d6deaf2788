//===- JsonSchema.h - Streaming through JSON of a known shape ---*- C++ -*-===//

#ifndef TILE_LIB_TARGET_MACHINE_JSON_JSONSCHEMA_H
#define TILE_LIB_TARGET_MACHINE_JSON_JSONSCHEMA_H

#include "tile/Support/LLVM.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>

namespace tile {

enum class JsonKind : uint8_t { Object, Array, Integer, String };

/// One place in a document. A schema is an array of these, the root first.
struct JsonNode {
  /// The index of the enclosing object or array, or -1 for the root.
  int parent;
  /// Empty for an array's elements, and for the members of an object that is
  /// used as a map.
  StringRef key;
  JsonKind kind;
  /// An optional member may be absent or null.
  bool optional = false;
};

/// Is told of each value, by the index of its node, in document order. Members
/// that the schema does not list are skipped.
class JsonVisitor {
public:
  virtual ~JsonVisitor() = default;

  virtual llvm::Error enter(int node, StringRef key) = 0;
  virtual llvm::Error leave(int node) = 0;
  virtual llvm::Error visitInteger(int node, uint32_t value) = 0;
  virtual void visitString(int node, StringRef value) {}
  /// Names the part being read, for an error message. It may be empty.
  virtual std::string describePlace() const = 0;
};

/// `json` may be compressed with gzip. Integers must fit 32 bits without a
/// sign. A schema has at most 32 nodes.
llvm::Error visitJson(StringRef json, ArrayRef<JsonNode> schema,
                      JsonVisitor &visitor);

} // namespace tile

#endif // TILE_LIB_TARGET_MACHINE_JSON_JSONSCHEMA_H
