//===- ArrayReader.cpp - Reads arrays of known types ----------------------===//

#include "tile/Universe/ArrayReader.h"

using namespace tile;
using namespace tile::universe;

/// An .npy file's bytes besides its elements.
constexpr uint64_t maxHeaderBytes = 1 << 16;

ArrayReader::ArrayReader(llvm::Expected<NpzReader> opened) {
  note(std::move(opened).moveInto(archive));
}

std::vector<std::string> ArrayReader::getNames() const {
  return archive ? archive->getNames().vec() : std::vector<std::string>();
}

llvm::Error universe::checkHeader(const NpyHeader &found,
                                  const NpyHeader &expected) {
  auto fits = [](int64_t want, int64_t got) {
    return want == ArrayReader::kAny || want == got;
  };
  if (found.type == expected.type &&
      llvm::equal(expected.shape, found.shape, fits))
    return llvm::Error::success();
  return makeError("it is {0}, but this run needs {1}", found.describe(),
                   expected.describe());
}

/// An array of the wrong size is refused before it fills the memory.
static uint64_t getMostBytes(const NpyHeader &expected) {
  return llvm::is_contained(expected.shape, ArrayReader::kAny)
             ? UINT64_MAX
             : expected.getNumBytes() + maxHeaderBytes;
}

NpyArray ArrayReader::readAny(StringRef name, uint64_t mostBytes) {
  NpyArray array;
  if (auto found = substitutes.find(name); found != substitutes.end())
    array = found->second;
  else if (!hasFailed())
    note(archive->read(name, mostBytes).moveInto(array));
  return array;
}

NpyArray ArrayReader::read(StringRef name, const NpyHeader &expected) {
  NpyArray array = readAny(name, getMostBytes(expected));
  if (llvm::Error error = checkHeader(array.header, expected))
    fail(name, llvm::toString(std::move(error)));
  return hasFailed() ? NpyArray{{expected.type}} : std::move(array);
}

void ArrayReader::readInParts(
    StringRef name, const NpyHeader &expected, int64_t elementsPerPart,
    function_ref<void(int64_t, ArrayRef<char>)> consume) {
  if (hasFailed())
    return;
  if (substitutes.contains(name)) {
    NpyArray array = read(name, expected);
    size_t width = expected.type.bytes, step = elementsPerPart * width;
    for (size_t done = 0; done < array.data.size(); done += step)
      consume(done / width,
              ArrayRef(array.data).drop_front(done).take_front(step));
    return;
  }
  auto begin = [&](const NpyHeader &header) -> llvm::Expected<int64_t> {
    if (llvm::Error error = checkHeader(header, expected))
      return error;
    return elementsPerPart;
  };
  note(archive->read(name, {begin, consume}, getMostBytes(expected)));
}

void ArrayReader::note(llvm::Error error) {
  std::string message = llvm::toString(std::move(error));
  if (!hasFailed())
    failure = std::move(message);
}

void ArrayReader::fail(StringRef name, const llvm::Twine &problem) {
  if (!hasFailed())
    failure = (archive->getPath() + ": array '" + name + "': " + problem).str();
}

llvm::Error ArrayReader::getError() const {
  return hasFailed() ? makeError("{0}", failure) : llvm::Error::success();
}
