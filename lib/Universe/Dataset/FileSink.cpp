//===- FileSink.cpp - Where the files of a run go -------------------------===//

#include "FileSink.h"

#include "Ranks/Threads.h"
#include "tile/Support/Failures.h"
#include "tile/Support/Parallel.h"
#include "tile/Universe/Json.h"

using namespace tile;
using namespace tile::universe;

/// Bounds the memory of files that wait to be written.
constexpr size_t maxPending = 2;

std::future<void> FileSink::startWriting(llvm::unique_function<void()> write) {
  if (getThreadCount() == 1) {
    write();
    return {};
  }
  return runOnOwnThread([this, write = std::move(write)]() mutable {
    noteFailure(catchFailures([&] {
      write();
      return llvm::Error::success();
    }));
  });
}

void FileSink::writeJson(StringRef name, const Json &value) {
  writeText(name, printJson(value));
}

void FileSink::writeNpy(StringRef name, const NpyHeader &header,
                        ArrayRef<char> data) {
  writeNpy(name, header, [&](int64_t first, MutableArrayRef<char> bytes) {
    std::copy_n(&data[first * header.type.bytes], bytes.size(), bytes.begin());
  });
}

void FileSink::writeNpy(StringRef name, ArrayRef<int8_t> values) {
  writeNpy(
      name, {NpyType::of<int8_t>(), {std::ssize(values)}},
      ArrayRef(reinterpret_cast<const char *>(values.data()), values.size()));
}

void FileSink::writeArraysLater(StringRef name, NpzWriter arrays) {
  if (getThreadCount() == 1)
    return writeArrays(name, arrays);
  std::lock_guard guard(queueing);
  if (pending.size() == maxPending)
    pending.pop_front();
  pending.push_back(startWriting(
      [this, name = name.str(), arrays = std::move(arrays)]() mutable {
        writeArrays(name, std::exchange(arrays, {}));
      }));
}

llvm::Error FileSink::wait() {
  std::lock_guard guard(queueing);
  pending.clear();
  return getError();
}
