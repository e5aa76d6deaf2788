//===- Comparison.cpp - Stored files against expected ---------------------===//

#include "Comparison.h"

#include "Ranks/Threads.h"
#include "tile/Universe/Json.h"

#include <cfloat>

using namespace tile;
using namespace tile::universe;

/// A thread compares a block at a time, of a part that is inflated at once.
constexpr int64_t blockBytes = 256 << 10, blocksPerThread = 8;

constexpr double floatSlack = 4 * FLT_EPSILON;

void Comparison::noteFailure(llvm::Error error) {
  if (!error)
    return;
  std::lock_guard guard(mutex);
  failures.push_back(llvm::toString(std::move(error)));
}

void Comparison::fail(StringRef file, const llvm::Twine &problem) {
  noteFailure(makeError("{0}: {1}", directory.getPath(file), problem.str()));
}

llvm::Error Comparison::getError() {
  std::lock_guard guard(mutex);
  return stopsAtFailure && !failures.empty()
             ? makeError("{0}", failures.front())
             : llvm::Error::success();
}

void Comparison::expect(StringRef file) {
  std::lock_guard guard(mutex);
  expectedFiles.insert(file);
}

bool Comparison::isExpected(StringRef file) {
  llvm::consumeError(wait());
  return expectedFiles.contains(file);
}

bool Comparison::hasFailures() {
  llvm::consumeError(wait());
  return !failures.empty();
}

std::vector<std::string> Comparison::takeFailures() {
  llvm::consumeError(wait());
  llvm::sort(failures);
  failures.erase(llvm::unique(failures), failures.end());
  return std::exchange(failures, {});
}

static bool isClose(double stored, double expected, double tolerance) {
  return std::abs(stored - expected) <=
         tolerance * std::max(1.0, std::abs(expected));
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

template <typename T>
static T load(const char *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

/// Returns the first element that differs.
static std::optional<int64_t> findDifference(NpyType type,
                                             ArrayRef<char> stored,
                                             ArrayRef<char> expected,
                                             double tolerance) {
  if (stored == expected)
    return std::nullopt;
  auto agree = [&](const char *a, const char *b) {
    if (std::equal(a, a + type.bytes, b))
      return true;
    if (tolerance > 0 && type == NpyType::of<float>())
      return isClose(load<float>(a), load<float>(b), tolerance + floatSlack);
    return tolerance > 0 && type == NpyType::of<double>() &&
           isClose(load<double>(a), load<double>(b), tolerance);
  };
  for (size_t offset = 0; offset < stored.size(); offset += type.bytes)
    if (!agree(&stored[offset], &expected[offset]))
      return offset / type.bytes;
  return std::nullopt;
}

void Comparison::compareArray(StringRef place, const NpyHeader &header,
                              const NpzWriter::Producer &producer,
                              bool isExempt, Reader read) {
  int64_t width = header.type.bytes, perBlock = blockBytes / width;
  std::optional<int64_t> firstWrong;
  auto begin = [&](const NpyHeader &found) -> llvm::Expected<int64_t> {
    if (llvm::Error error = checkHeader(found, header))
      return error;
    return perBlock * blocksPerThread * getThreadCount();
  };
  auto consume = [&](int64_t start, ArrayRef<char> part) {
    if (isExempt || firstWrong)
      return;
    std::mutex noting;
    forEachBlock(part.size() / width, perBlock,
                 [&](int64_t first, int64_t count) {
                   SmallVector<char, 0> expected;
                   expected.resize_for_overwrite(count * width);
                   producer(start + first, expected);
                   std::optional<int64_t> wrong = findDifference(
                       header.type, part.slice(first * width, count * width),
                       expected, tolerance);
                   std::lock_guard guard(noting);
                   if (wrong)
                     firstWrong = std::min(start + first + *wrong,
                                           firstWrong.value_or(INT64_MAX));
                 });
  };
  if (llvm::Error error = read({begin, consume}))
    noteFailure(std::move(error));
  else if (firstWrong)
    fail(place, "element " + llvm::Twine(*firstWrong) +
                    " differs from the re-execution");
}

void Comparison::writeNpy(StringRef name, const NpyHeader &header,
                          const NpzWriter::Producer &producer) {
  expect(name);
  auto file = directory.readBytes(name);
  if (!file)
    return noteFailure(file.takeError());
  compareArray(name, header, producer, isExempt(name, ""),
               [&](NpyConsumer consumer) {
                 return addContext(decodeNpy((*file)->getBuffer(), consumer),
                                   directory.getPath(name));
               });
}

void Comparison::compareArchive(StringRef file, const NpzWriter &expected,
                                bool isPart) {
  llvm::Expected<NpzReader> archive = directory.openArchive(file);
  if (!archive)
    return noteFailure(archive.takeError());
  llvm::StringSet<> known;
  for (const NpzWriter::Member &member : expected.getMembers()) {
    known.insert(member.name);
    compareArray(file.str() + ": array '" + member.name + "'", member.header,
                 member.producer, isExempt(file, member.name),
                 [&](NpyConsumer consumer) {
                   return archive->read(member.name, consumer);
                 });
  }
  if (isPart)
    return;
  for (const std::string &name : llvm::concat<const std::string>(
           archive->getNames(), archive->getOtherMembers()))
    if (!known.erase(name))
      fail(file, "'" + name + "' does not belong in it");
}

void Comparison::writeArrays(StringRef name, const NpzWriter &arrays) {
  expect(name);
  compareArchive(name, arrays, allowsMore);
}

void Comparison::compareSome(StringRef file, const NpzWriter &expected) {
  compareArchive(file, expected, /*isPart=*/true);
}

//===----------------------------------------------------------------------===//
// Texts
//===----------------------------------------------------------------------===//

/// Compares two values of one file. A `path` has indices, and a `key` has none.
class Comparison::JsonWalk {
public:
  JsonWalk(Comparison &files, StringRef file, bool isPart)
      : files(files), file(file), isPart(isPart) {}

  void compare(const std::string &path, const std::string &key,
               const Json &stored, const Json &expected) {
    if (stored.is_object() && expected.is_object())
      return compareObjects(path, key, stored, expected);
    if (!stored.is_array() || !expected.is_array()) {
      if (!agree(stored, expected))
        fail(path, "should be " + describe(expected));
      return;
    }
    if (stored.size() != expected.size())
      fail(path, llvm::formatv("should have {0} entries", expected.size()));
    for (size_t i = 0; i < std::min(stored.size(), expected.size()); ++i)
      compare(path + "[" + std::to_string(i) + "]", key, stored[i],
              expected[i]);
  }

private:
  static std::string join(StringRef path, StringRef name) {
    return path.empty() ? name.str() : (path + "." + name).str();
  }

  static std::string describe(const Json &value) {
    if (value.is_array())
      return "a list";
    if (value.is_object())
      return "an object";
    return StringRef(printJson(value)).rtrim().str();
  }

  void fail(StringRef path, const llvm::Twine &problem) {
    files.fail(file, (path.empty() ? "it" : path) + " " + problem);
  }

  bool agree(const Json &stored, const Json &expected) const {
    if (!stored.is_number() || !expected.is_number() ||
        (getInteger(stored) && getInteger(expected)))
      return stored == expected;
    return isClose(stored.get<double>(), expected.get<double>(),
                   files.tolerance);
  }

  void compareObjects(const std::string &path, const std::string &key,
                      const Json &stored, const Json &expected) {
    for (const auto &[name, value] : expected.items()) {
      std::string innerKey = join(key, name);
      bool isExempt = files.isExempt(file, innerKey);
      auto found = stored.find(name);
      if (found == stored.end() && !(isExempt && files.allowsFewer))
        fail(join(path, name), "is missing");
      else if (!isExempt)
        compare(join(path, name), innerKey, *found, value);
    }
    if (isPart)
      return;
    // A further text is somebody's note.
    for (const auto &[name, value] : stored.items())
      if (!expected.contains(name) && !value.is_string() &&
          !files.isExempt(file, join(key, name)))
        fail(join(path, name), "does not belong in it");
  }

  Comparison &files;
  StringRef file;
  bool isPart;
};

void Comparison::compareSome(StringRef file, StringRef path, const Json &stored,
                             const Json &expected) {
  JsonWalk(*this, file, /*isPart=*/true)
      .compare(path.str(), path.split('[').first.str(), stored, expected);
}

void Comparison::writeText(StringRef name, StringRef text) {
  expect(name);
  if (!name.ends_with(".json")) {
    auto file = directory.readText(name);
    if (!file)
      noteFailure(file.takeError());
    else if ((*file)->getBuffer() != text && !isExempt(name, ""))
      fail(name, "it differs from the re-execution");
    return;
  }
  llvm::Expected<Json> stored = directory.readJson(name);
  if (!stored)
    return noteFailure(stored.takeError());
  llvm::Expected<Json> expected = parseJson(text);
  if (!expected)
    return noteFailure(addContext(expected.takeError(), name));
  if (reconcile)
    reconcile(name, *stored, *expected);
  JsonWalk(*this, name, allowsMore).compare("", "", *stored, *expected);
}

void Comparison::writeUnlessPresent(StringRef name, StringRef text) {
  if (name.ends_with(".json") && directory.contains(name))
    writeText(name, text);
}

void Comparison::seal(StringRef name, std::string text) {
  writeText(name, text);
}
