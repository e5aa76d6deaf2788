//===- RunDirectory.cpp - Reads the files of a run ------------------------===//

#include "tile/Universe/RunDirectory.h"

#include "tile/Universe/Json.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <openssl/evp.h>

using namespace tile;
using namespace tile::universe;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

std::string universe::getCutFile(int64_t index) {
  return llvm::formatv("cuts/cut_{0:d5}.npz", index);
}
std::string universe::getObserverFile(int64_t carrier) {
  return llvm::formatv("observers/obs_{0}.npz", carrier);
}
std::string universe::getRecordFile(int64_t sweep) {
  return llvm::formatv("records/sweep_{0:d6}.npz", sweep);
}
std::string universe::getRecordGeneratorFile(int64_t sweep) {
  return llvm::formatv("records/sweep_{0:d6}.rng.json", sweep);
}
std::string universe::getSeriesFile(int64_t block) {
  return llvm::formatv("series/block_{0:d5}.npz", block);
}

namespace {

/// OpenSSL's SHA-256, which is five times as fast as LLVM's.
class Hasher {
public:
  Hasher() { EVP_DigestInit(context.get(), EVP_sha256()); }

  void add(StringRef bytes) {
    EVP_DigestUpdate(context.get(), bytes.data(), bytes.size());
  }

  std::string finish() {
    std::array<uint8_t, 32> digest;
    EVP_DigestFinal(context.get(), digest.data(), nullptr);
    return llvm::toHex(digest, /*LowerCase=*/true);
  }

private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX *)> context{EVP_MD_CTX_new(),
                                                              EVP_MD_CTX_free};
};

} // namespace

std::string universe::getDigest(StringRef bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.finish();
}

//===----------------------------------------------------------------------===//
// ArrayReader
//===----------------------------------------------------------------------===//

ArrayReader::ArrayReader(llvm::Expected<NpzReader> opened) {
  if (llvm::Error error = std::move(opened).moveInto(archive))
    failure = llvm::toString(std::move(error));
}

NpyArray ArrayReader::read(StringRef name, const NpyHeader &expected) {
  if (hasFailed())
    return {{expected.type}};
  llvm::Expected<NpyArray> array = archive->read(name);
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

//===----------------------------------------------------------------------===//
// RunDirectory
//===----------------------------------------------------------------------===//

llvm::Expected<RunDirectory> RunDirectory::open(StringRef path) {
  llvm::SmallString<128> root;
  if (std::error_code code = fs::real_path(path, root))
    return makeError("{0}: {1}", path, code.message());
  if (!fs::is_directory(root))
    return makeError("{0} is not a directory", path);
  return RunDirectory(root.str().str());
}

bool RunDirectory::contains(StringRef name) const {
  return fs::exists(getPath(name));
}

llvm::Expected<std::string> RunDirectory::resolve(StringRef name) const {
  auto leadsOutside = [&] {
    return makeError("{0}: the path '{1}' leads outside the run", root, name);
  };
  if (name.starts_with("/") || llvm::is_contained(llvm::split(name, '/'), ".."))
    return leadsOutside();
  llvm::SmallString<128> real;
  if (std::error_code code = fs::real_path(getPath(name), real))
    return makeError("{0}: {1}", getPath(name), code.message());
  if (!real.starts_with(getPath("")))
    return leadsOutside();
  if (!fs::is_regular_file(real))
    return makeError("{0} is not a regular file", getPath(name));
  return real.str().str();
}

llvm::Expected<std::vector<std::string>> RunDirectory::listFiles() const {
  std::vector<std::string> names;
  std::error_code code;
  for (fs::recursive_directory_iterator
           it(root, code, /*follow_symlinks=*/false),
       end;
       !code && it != end; it.increment(code))
    if (fs::get_file_type(it->path(), /*Follow=*/false) ==
        fs::file_type::regular_file)
      names.push_back(it->path().substr(root.size() + 1));
  if (code)
    return makeError("{0}: {1}", root, code.message());
  llvm::sort(names);
  return names;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
RunDirectory::readBytes(StringRef name) const {
  llvm::Expected<std::string> path = resolve(name);
  if (!path)
    return path.takeError();
  auto file = llvm::MemoryBuffer::getFile(*path);
  if (!file)
    return makeError("{0}: {1}", *path, file.getError().message());
  return std::move(*file);
}

// Mapping a whole file would count against the run's peak memory.
llvm::Expected<std::string> RunDirectory::readDigest(StringRef name) const {
  llvm::Expected<std::string> path = resolve(name);
  if (!path)
    return path.takeError();
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(*path);
  if (!file)
    return addContext(file.takeError(), *path);
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
  Hasher hasher;
  std::array<char, 1 << 16> buffer;
  while (true) {
    llvm::Expected<size_t> count = fs::readNativeFile(*file, buffer);
    if (!count)
      return addContext(count.takeError(), *path);
    if (*count == 0)
      return hasher.finish();
    hasher.add({buffer.data(), *count});
  }
}

llvm::Expected<json::Value> RunDirectory::readJson(StringRef name) const {
  auto file = readBytes(name);
  if (!file)
    return file.takeError();
  llvm::Expected<json::Value> value = parseJson((*file)->getBuffer());
  if (!value)
    return addContext(value.takeError(), getPath(name));
  return value;
}

ArrayReader RunDirectory::readArrays(StringRef name) const {
  llvm::Expected<std::string> path = resolve(name);
  return ArrayReader(path ? NpzReader::open(*path) : path.takeError());
}

//===----------------------------------------------------------------------===//
// RunPlan
//===----------------------------------------------------------------------===//

json::Object RunPlan::toJson() const {
  StringRef name =
      config.twists ? "closed loop: a declared extension, not the exact layer"
                    : "law C: the exact layer";
  StringRef formula =
      config.twists
          ? "law C on x_a and x_b + b_e, unless the seam's offset b_e twists"
          : "t = x_a + x_b; x_a = floor((t + coin) / 2); x_b = t - x_a";
  json::Object description{
      {"name",
       law.isEdited() ? "custom: an edited law, not the exact layer" : name},
      {"formula", law.isEdited() ? "see law.text" : formula},
      {"exact", !law.isEdited() && !config.twists},
      {"schedule", "each sweep draws S seams uniformly, then S coins"},
      {"seed_rule", "909100 + 1000 * level + schedule, for NumPy's PCG64"},
      {"source", "law.text, in Tilestack's oph dialect"},
      {"text", law.getText().str()},
      {"sha256", getDigest(law.getText())}};
  return json::Object{{"config", config.toJson(law.isEdited())},
                      {"law", std::move(description)},
                      {"first_sweep", firstSweep}};
}

/// A run that is not marked as custom ran a shipped law. The format fixes what
/// those compute, but not their text: another release may word them otherwise,
/// and the original program records none. This release's text then stands in.
static llvm::Expected<Law> parseLaw(const json::Object *stored, bool twists,
                                    bool isCustom) {
  std::optional<StringRef> text =
      stored ? stored->getString("text") : std::nullopt;
  if (!text && isCustom)
    return makeError("config.cost is custom, but law.text is missing");
  if (!text)
    return Law::getShipped(twists);
  if (stored->getString("sha256") != getDigest(*text))
    return makeError("law.sha256 is not the digest of law.text");
  llvm::Expected<Law> law = Law::parse("law.text", *text, twists);
  if (isCustom || (law && !law->isEdited()))
    return law;
  llvm::consumeError(law.takeError());
  return Law::getShipped(twists);
}

static llvm::Expected<RunPlan> parsePlan(const json::Value &value,
                                         StringRef schema) {
  const json::Object *object = value.getAsObject();
  if (!object || object->getString("schema") != schema)
    return makeError("schema is not {0}", schema);
  const json::Object *stored = object->getObject("config");
  if (!stored)
    return makeError("config is missing");
  llvm::Expected<Config> config = Config::parseStored(*stored);
  if (!config)
    return addContext(config.takeError(), "config");
  int64_t first = object->getInteger("first_sweep").value_or(-1);
  if (first < 0 || first > kMaxSweeps - config->sweeps)
    return makeError("first_sweep is missing or out of range");
  llvm::Expected<Law> law = parseLaw(object->getObject("law"), config->twists,
                                     stored->getString("cost") == "custom");
  if (!law)
    return law.takeError();
  return RunPlan{std::move(*config), std::move(*law), first};
}

llvm::Expected<RunPlan> RunDirectory::readPlan() const {
  bool isUnfinished = contains(kPlanFile);
  StringRef name = isUnfinished ? kPlanFile : kRunFile;
  llvm::Expected<json::Value> value = readJson(name);
  if (!value)
    return value.takeError();
  llvm::Expected<RunPlan> plan =
      parsePlan(*value, isUnfinished ? kPlanSchema : kSchema);
  if (!plan)
    return addContext(plan.takeError(), getPath(name));
  return plan;
}
