//===- Inputs.cpp - The laws and arrays that a batch stores ---------------===//

#include "Inputs.h"

#include "Run/Options.h"
#include "Run/StartingState.h"
#include "tile/Support/File.h"
#include "tile/Support/Json.h"

#include "llvm/Support/FileSystem.h"

#include <set>

using namespace tile;
using namespace tile::universe;

const Inputs::Input &Inputs::add(StringRef path,
                                 std::unique_ptr<llvm::MemoryBuffer> bytes) {
  std::string file = "inputs/" + getDigest(bytes->getBuffer()) +
                     (isNpyPath(path) ? ".npy" : ".mlir");
  return byPath[path.str()] = {std::move(file), std::move(bytes)};
}

/// Returns each option with its value, and with each value that it takes in a
/// grid.
static std::vector<std::pair<std::string, StringRef>>
listTexts(const Json &options) {
  std::vector<std::pair<std::string, StringRef>> texts;
  auto add = [&](StringRef key, const Json &value) {
    if (std::optional<StringRef> text = getText(value))
      texts.emplace_back(key, *text);
  };
  for (const auto &[key, value] : options.items())
    add(key, value);
  for (const auto &[key, values] : getOptional(options, "vary").items())
    if (values.is_array())
      for (const Json &value : values)
        add(key, value);
  llvm::sort(texts);
  return texts;
}

llvm::Expected<Inputs> Inputs::read(const Json &options) {
  Inputs inputs;
  for (const auto &[key, path] : listTexts(options)) {
    bool isFile = key == kLawKey ? !path.empty() : isNpyPath(path);
    if (!isFile || inputs.byPath.contains(path))
      continue;
    auto bytes = readFile(path);
    if (!bytes)
      return addContext(bytes.takeError(), getFlag(key));
    inputs.add(path, std::move(*bytes));
  }
  return inputs;
}

llvm::Expected<Inputs> Inputs::readStored(const RunDirectory &directory,
                                          const Json &listing) {
  Inputs inputs;
  for (const auto &[path, value] : listing.items()) {
    StringRef file = getText(value).value_or("");
    auto bytes = directory.readBytes(file);
    if (!bytes)
      return bytes.takeError();
    if (inputs.add(path, std::move(*bytes)).file != file)
      return makeError("{0}: its SHA-256 is not the one in its name",
                       directory.getPath(file));
  }
  return inputs;
}

llvm::Expected<llvm::MemoryBufferRef> Inputs::get(StringRef path) const {
  auto found = byPath.find(path);
  if (found == byPath.end())
    return makeError("inputs does not list {0}", path);
  return llvm::MemoryBufferRef(found->second.bytes->getBuffer(), found->first);
}

StringRef Inputs::keepShipped(StringRef name, StringRef today) {
  std::string path = ("the shipped " + name).str();
  if (!byPath.contains(path))
    add(path, llvm::MemoryBuffer::getMemBufferCopy(today));
  return byPath.at(path).bytes->getBuffer();
}

bool Inputs::hasCopyAt(StringRef path, StringRef other) const {
  auto found = byPath.find(path);
  if (found == byPath.end() || !llvm::sys::fs::is_regular_file(other))
    return false;
  auto bytes = llvm::expectedToOptional(readFile(other));
  return bytes && (*bytes)->getBuffer() == found->second.bytes->getBuffer();
}

llvm::Error Inputs::takeNew(Inputs given) {
  for (const auto &[path, input] : given.byPath)
    if (auto found = byPath.find(path);
        found != byPath.end() && found->second.file != input.file)
      return makeError("{0} has changed since the first runs; they have it as "
                       "{1}, and go on with that if you do not name it",
                       path, found->second.file);
  byPath.merge(given.byPath);
  return llvm::Error::success();
}

Json Inputs::toJson() const {
  Json listing = Json::object();
  for (const auto &[path, input] : byPath)
    listing[path] = input.file;
  return listing;
}

std::vector<std::string> Inputs::getFiles() const {
  std::set<std::string> files;
  for (const Input &input : llvm::make_second_range(byPath))
    files.insert(input.file);
  return {files.begin(), files.end()};
}

void Inputs::write(FileSink &sink) const {
  for (const Input &input : llvm::make_second_range(byPath))
    sink.writeText(input.file, input.bytes->getBuffer());
}
