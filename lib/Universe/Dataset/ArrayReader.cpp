//===- ArrayReader.cpp - Reads arrays of known types ----------------------===//

#include "tile/Universe/ArrayReader.h"

using namespace tile;
using namespace tile::universe;

/// An .npy file's bytes besides its elements.
constexpr uint64_t maxHeaderBytes = 1 << 16;

ArrayReader::ArrayReader(llvm::Expected<NpzReader> opened) {
  if (llvm::Error error = std::move(opened).moveInto(archive))
    failure = llvm::toString(std::move(error));
}

NpyArray ArrayReader::read(StringRef name, const NpyHeader &expected) {
  if (hasFailed())
    return {{expected.type}};
  // An array of the wrong size is refused before it fills the memory.
  llvm::Expected<NpyArray> array =
      llvm::is_contained(expected.shape, kAny)
          ? archive->read(name)
          : archive->read(name, expected.getNumBytes() + maxHeaderBytes);
  auto fits = [](int64_t want, int64_t got) {
    return want == kAny || want == got;
  };
  if (!array)
    failure = llvm::toString(array.takeError());
  else if (array->header.type != expected.type ||
           !llvm::equal(expected.shape, array->header.shape, fits))
    fail(name, "it is " + array->header.describe() + ", but this run needs " +
                   expected.describe());
  return hasFailed() ? NpyArray{{expected.type}} : std::move(*array);
}

void ArrayReader::fail(StringRef name, const llvm::Twine &problem) {
  if (!hasFailed())
    failure = (archive->getPath() + ": array '" + name + "': " + problem).str();
}

llvm::Error ArrayReader::getError() const {
  return hasFailed() ? makeError("{0}", failure) : llvm::Error::success();
}
