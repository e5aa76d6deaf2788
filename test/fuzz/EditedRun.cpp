//===- EditedRun.cpp - A directory of the fixtures, with one edit ---------===//

#include "EditedRun.h"

#include "Fuzz.h"
#include "tile/Support/Archive.h"
#include "tile/Universe/Json.h"

#include <filesystem>

using namespace tile;
using namespace tile::fuzz;
using namespace tile::universe;
namespace fs = std::filesystem;

const llvm::StringMap<EditedRun::Files> &EditedRun::getFixtures() {
  static const auto fixtures = [] {
    llvm::StringMap<Files> all;
    for (const fs::path &path : fs::directory_iterator(getFixture("runs"))) {
      RunDirectory run = cantFail(RunDirectory::open(path.native()));
      for (const std::string &each : cantFail(run.listFiles()))
        all[path.filename().native()][each] =
            cantFail(run.readBytes(each))->getBuffer();
    }
    return all;
  }();
  return fixtures;
}

RunDirectory EditedRun::getOriginal() const {
  return cantFail(RunDirectory::open(getFixture("runs/" + name)));
}

RunDirectory EditedRun::getCopy() const {
  return cantFail(RunDirectory::open(getScratch(name)));
}

void EditedRun::write(StringRef path, StringRef bytes) const {
  std::string inScratch = (name + "/" + path).str();
  if (bytes.empty())
    fs::remove(getScratch(inScratch));
  else
    writeScratch(inScratch, bytes);
}

std::string EditedRun::replaceArray(StringRef array, StringRef bytes) const {
  static llvm::StringMap<Files> archives;
  auto [members, isNew] = archives.try_emplace(name + "/" + file);
  if (isNew) {
    NpzReader reader = cantFail(getOriginal().openArchive(file));
    for (const std::string &each : reader.getNames())
      members->second[each] =
          cantFail(readArchiveMember(originals.at(file), each + ".npy"));
  }
  std::string archive;
  llvm::raw_string_ostream stream(archive);
  ArchiveWriter writer(stream);
  for (const auto &[each, original] : members->second)
    if (each != array || !bytes.empty())
      writer.add(each + ".npy", each == array ? bytes : original);
  writer.finish();
  return archive;
}

/// An ensemble's manifest lists those of its runs, and their files too.
void EditedRun::replace(const std::string &path, std::string bytes) {
  auto getBytes = [&](const std::string &each) -> const std::string & {
    return (edits.contains(each) ? edits : originals).at(each);
  };
  std::string before = getDigest(getBytes(path)), after = getDigest(bytes);
  bool isRemoved = bytes.empty();
  edits[path] = std::move(bytes);
  for (const std::string &list : llvm::make_first_range(originals)) {
    if (list == path || !list.ends_with(".sha256"))
      continue;
    std::string text = getBytes(list);
    StringRef folder = StringRef(list).take_front(
        list.ends_with(kManifestFile) ? list.size() - kManifestFile.size() : 0);
    StringRef inFolder = path;
    std::string line = inFolder.consume_front(folder)
                           ? (before + "  " + inFolder + "\n").str()
                           : before + "\n";
    size_t start = text.find(line);
    if (start == std::string::npos)
      continue;
    replace(list, isRemoved ? text.erase(start, line.size())
                            : text.replace(start, after.size(), after));
  }
}

/// A batch's description holds the digest of its own options.
static std::string renewConfigDigest(StringRef text) {
  auto value = llvm::expectedToOptional(parseJson(text));
  if (!value || !value->contains("config"))
    return text.str();
  (*value)["config_sha256"] = getDigest(printJson(value->at("config")));
  return printJson(*value);
}

llvm::Expected<std::unique_ptr<EditedRun>> EditedRun::create(StringRef input) {
  auto [heading, bytes] = input.split('\n');
  auto [name, place] = heading.split(' ');
  auto [file, array] = place.split(' ');
  auto fixture = getFixtures().find(name);
  if (fixture == getFixtures().end() || !fixture->second.contains(file) ||
      (!array.empty() && !file.ends_with(".npz")))
    return makeError("the first line names no file of the fixtures' runs");

  if (!fs::exists(getScratch(name)))
    fs::copy(getFixture(("runs/" + name).str()), getScratch(name),
             fs::copy_options::recursive);
  std::unique_ptr<EditedRun> run(new EditedRun(name, file, fixture->second));
  bool isBatch = file == kMatrixFile || file == kEnsembleFile;
  run->replace(run->file, !array.empty() ? run->replaceArray(array, bytes)
                          : isBatch      ? renewConfigDigest(bytes)
                                         : bytes.str());
  for (const auto &[path, edited] : run->edits)
    run->write(path, edited);
  return run;
}

EditedRun::~EditedRun() {
  if (isGivenAway)
    fs::remove_all(getScratch(name));
  else
    for (const std::string &path : llvm::make_first_range(edits))
      write(path, originals.at(path));
}
