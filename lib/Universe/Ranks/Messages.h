//===- Messages.h - Bytes between ranks -------------------------*- C++ -*-===//
//
// Only one thread of a rank may be in these calls at a time. A failure of the
// transport ends all ranks, as MPI does it by default.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_UNIVERSE_RANKS_MESSAGES_H
#define TILE_LIB_UNIVERSE_RANKS_MESSAGES_H

#include "tile/Universe/Ranks.h"

#include "llvm/Support/Error.h"

#include <cstring>
#include <string>
#include <vector>

namespace tile::universe {

/// Values that are taken out in the order in which they were put in.
class Message {
public:
  Message() = default;
  explicit Message(std::string bytes) : bytes(std::move(bytes)) {}

  template <typename T>
  Message &put(const T &value) {
    return putRaw(ArrayRef(value));
  }
  template <typename T>
  Message &putArray(ArrayRef<T> values) {
    return put(values.size()).putRaw(values);
  }
  Message &putText(StringRef text) {
    return putArray(ArrayRef(text.data(), text.size()));
  }
  Message &putError(llvm::Error error);

  /// Puts values whose number the receiver knows.
  template <typename T>
  Message &putRaw(ArrayRef<T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    bytes.append(reinterpret_cast<const char *>(values.data()),
                 values.size() * sizeof(T));
    return *this;
  }

  template <typename T>
  T take() {
    T value{};
    takeRaw(MutableArrayRef(value));
    return value;
  }
  /// Appends to `values` what `putArray` put.
  template <typename T>
  void takeArray(std::vector<T> &values) {
    auto count = take<size_t>();
    values.resize(values.size() + count);
    takeRaw(MutableArrayRef(values).take_back(count));
  }
  StringRef takeText() { return takeBytes(take<size_t>()); }
  llvm::Error takeError();

  template <typename T>
  void takeRaw(MutableArrayRef<T> values) {
    llvm::copy(takeBytes(values.size() * sizeof(T)),
               reinterpret_cast<char *>(values.data()));
  }

  bool isExhausted() const { return taken == bytes.size(); }
  StringRef getBytes() const { return bytes; }

private:
  StringRef takeBytes(size_t count) {
    assert(taken + count <= bytes.size() && "the message is shorter");
    return StringRef(bytes).substr(std::exchange(taken, taken + count), count);
  }

  std::string bytes;
  size_t taken = 0;
};

void send(int rank, const Message &message);
Message receive(int rank);

/// Returns a rank whose message is waiting, once there is one.
int awaitSender();

/// Every rank must make these calls together.

/// Gives all ranks the root's `message`.
void broadcast(Message &message);

/// Gives all ranks the root's `error`.
llvm::Error broadcast(llvm::Error error);

/// Gives all ranks the error of the lowest that has one.
llvm::Error agree(llvm::Error own);

/// Returns each rank's message on the root, and none elsewhere.
std::vector<Message> gather(Message own);

/// Returns each rank's message on every rank.
std::vector<Message> gatherOnAll(Message own);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_RANKS_MESSAGES_H
