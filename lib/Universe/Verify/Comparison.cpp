//===- Comparison.cpp - Stored files against expected ---------------------===//

#include "Comparison.h"

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

void Comparison::note(llvm::Error error) {
  if (error)
    failures.push_back(llvm::toString(std::move(error)));
}

void Comparison::fail(StringRef file, const llvm::Twine &problem) {
  failures.push_back((run.getPath(file) + ": " + problem).str());
}

/// Returns the first element in which `stored` differs from `expected`.
static std::optional<int64_t> findDifference(const NpzWriter::Member &expected,
                                             ArrayRef<char> stored) {
  std::vector<char> buffer(std::min<size_t>(stored.size(), 1 << 20));
  size_t width = expected.header.type.bytes;
  for (size_t done = 0; done < stored.size(); done += buffer.size()) {
    auto part = MutableArrayRef(buffer).take_front(stored.size() - done);
    expected.producer(done / width, part);
    if (part != stored.slice(done, part.size()))
      return (std::mismatch(part.begin(), part.end(), &stored[done]).second -
              stored.data()) /
             width;
  }
  return std::nullopt;
}

void Comparison::compareArrays(StringRef file, const NpzWriter &expected) {
  ArrayReader arrays = run.readArrays(file);
  if (arrays.hasFailed())
    return note(arrays.getError());
  for (const NpzWriter::Member &member : expected.getMembers()) {
    if (member.header.type == NpyType::of<float>())
      continue;
    NpyArray stored = arrays.read(member.name, member.header);
    if (std::optional<int64_t> element = findDifference(member, stored.data))
      arrays.fail(member.name, "element " + llvm::Twine(*element) +
                                   " differs from the re-execution");
    if (!arrays.hasFailed())
      continue;
    note(arrays.getError());
    // A reader stops at its first failure.
    arrays = run.readArrays(file);
  }
}

void Comparison::compareNpy(StringRef file, const Field &expected) {
  llvm::Expected<std::string> path = run.resolve(file);
  llvm::Expected<NpyArray> array = path ? readNpy(*path) : path.takeError();
  if (!array)
    note(array.takeError());
  else if (array->header != expected.getHeader() ||
           array->getValues<int8_t>() != ArrayRef(expected.readFrom<int8_t>()))
    fail(file, "it differs from the re-execution");
}

void Comparison::compareEntry(StringRef name, const json::Object &entry,
                              const json::Object &expected) {
  for (const auto *field : json::sortedElements(expected)) {
    const auto &[key, value] = *field;
    const json::Value *stored = entry.get(key);
    if (!value.getAsNull() && (!stored || *stored != value))
      fail(kRunFile, llvm::formatv("'{0}' of {1} should be {2}", StringRef(key),
                                   name, value));
  }
}
