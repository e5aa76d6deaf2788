//===- Channel.h - Messages between the library and a worker ----*- C++ -*-===//
//
// MLIR cannot be unwound, so neither a lack of memory nor Ctrl-C could end its
// work and leave the caller's process sound. The library therefore compiles in
// a process of its own, the worker, which does one job and exits.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CAPI_CHANNEL_H
#define TILE_CAPI_CHANNEL_H

#include "tile-c/Compiler.h"
#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <deque>
#include <stdexcept>

namespace tile::capi {

/// The worker's arguments are its job, its parent's number and its threads. It
/// answers with an error's text, or with an empty one and then its results.
constexpr llvm::StringLiteral kCompileJob = "compile", kUpgradeJob = "upgrade";
constexpr int kWorkerSocket = 3;
constexpr int kOutOfMemoryStatus = 3;

struct ChannelClosed : std::runtime_error {
  ChannelClosed() : runtime_error("the other process has gone") {}
};

/// One end of a socket, which it owns. Waiting can be interrupted.
class Channel {
public:
  explicit Channel(int socket) : socket(socket) {}
  Channel(const Channel &) = delete;
  ~Channel();

  void send(StringRef message);
  std::string receive();

private:
  /// Calls `move` with the bytes that are done, until all are.
  void transfer(short event, size_t size, function_ref<ssize_t(size_t)> move);
  void write(StringRef bytes);
  void read(MutableArrayRef<char> bytes);

  int socket;
};

/// Sends the options with all that they point to. The constants must be valid.
void sendOptions(Channel &channel, const TileCompileOptions &options);
/// The result points into `storage`.
TileCompileOptions receiveOptions(Channel &channel,
                                  std::deque<std::string> &storage);

} // namespace tile::capi

#endif // TILE_CAPI_CHANNEL_H
