//===- Wire.h - What the package's reader and writer share ------*- C++ -*-===//

#ifndef TILE_LIB_PACKAGE_WIRE_H
#define TILE_LIB_PACKAGE_WIRE_H

#include "tile/Support/LLVM.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/xxhash.h"

#include <capnp/common.h>
#include <kj/string.h>

// Under C++20's reversed comparisons, Cap'n Proto 0.9's own headers are
// ambiguous without these.
#if CAPNP_VERSION < 10000
namespace kj {
inline bool operator==(const char *left, const StringPtr &right) {
  return right.operator==(StringPtr(left));
}
inline bool operator!=(const char *left, const StringPtr &right) {
  return !right.operator==(StringPtr(left));
}
} // namespace kj
#endif

#include "Package.capnp.h"

#include <capnp/any.h>
#include <capnp/message.h>
#include <capnp/serialize.h>

namespace tile::wire {

/// What the loader demands.
constexpr uint32_t kSchemaVersion = 5;
constexpr llvm::StringLiteral kTarget = "ipu21";

/// Reports a lack of memory as any other allocation does.
struct MessageBuilder : capnp::MallocMessageBuilder {
  kj::ArrayPtr<capnp::word> allocateSegment(unsigned leastWords) override {
    try {
      return MallocMessageBuilder::allocateSegment(leastWords);
    } catch (const kj::Exception &exception) {
      if (exception.getType() == kj::Exception::Type::OVERLOADED)
        llvm::report_bad_alloc_error("cannot allocate a segment");
      throw;
    }
  }
};

/// Adds a segment of the message, whose `checksum` must be zero, to `sum`.
inline uint64_t addToChecksum(uint64_t sum,
                              kj::ArrayPtr<const capnp::word> segment) {
  kj::ArrayPtr<const kj::byte> bytes = segment.asBytes();
  return llvm::rotl(sum, 1) ^
         llvm::xxh3_64bits(ArrayRef(bytes.begin(), bytes.size()));
}

/// Computes the checksum of a package that `message` reads from `words`, and
/// stores it in the last word of the root's data, which must have one.
inline uint64_t renewChecksum(capnp::MessageReader &message,
                              MutableArrayRef<uint64_t> words) {
  auto data = message.getRoot<capnp::AnyStruct>().getDataSection();
  uint64_t &stored =
      words[reinterpret_cast<const uint64_t *>(data.end()) - words.data() - 1];
  stored = 0;
  uint64_t checksum = 0;
  for (unsigned id = 0; message.getSegment(id) != nullptr; ++id)
    checksum = addToChecksum(checksum, message.getSegment(id));
  return stored = checksum;
}

} // namespace tile::wire

#endif // TILE_LIB_PACKAGE_WIRE_H
