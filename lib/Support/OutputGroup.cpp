//===- OutputGroup.cpp - Outputs that appear together ---------------------===//

#include "tile/Support/OutputGroup.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

#include <filesystem>

using namespace tile;
namespace fs = llvm::sys::fs;
using llvm::sys::path::parent_path;

static thread_local OutputGroup *openGroup = nullptr;

static llvm::Error describe(StringRef path, std::error_code code) {
  return addContext(llvm::errorCodeToError(code), path);
}

llvm::Error OutputGroup::run(function_ref<llvm::Error(OutputGroup &)> work) {
  if (openGroup)
    return work(*openGroup);
  OutputGroup group;
  llvm::SaveAndRestore open(openGroup, &group);
  if (llvm::Error error = work(group))
    return error;
  return group.publish();
}

OutputGroup::~OutputGroup() {
  outputs.clear();
  for (const std::string &folder : llvm::reverse(newFolders))
    std::ignore = fs::remove(folder);
}

llvm::Error OutputGroup::add(StringRef path, StringRef target,
                             std::unique_ptr<UnfinishedFile> file) {
  // A file without a name lasts only while it is open.
  constexpr size_t kMostOpenFiles = 128;

  if (!targets.insert(target).second)
    return makeError("'{0}' is named for two outputs", path);
  if (std::error_code code =
          outputs.size() < kMostOpenFiles ? file->flush() : file->close())
    return describe(path, code);
  outputs.push_back({path.str(), target.str(), std::move(file)});
  return llvm::Error::success();
}

llvm::Error OutputGroup::makeFolder(StringRef folder) {
  if (folder.empty() || fs::is_directory(folder))
    return llvm::Error::success();
  if (llvm::Error error = makeFolder(parent_path(folder)))
    return error;
  // A name may end in a slash or in dots.
  if (fs::is_directory(folder))
    return llvm::Error::success();
  if (std::error_code code =
          fs::create_directory(folder, /*IgnoreExisting=*/true, fs::all_all))
    return describe(folder, code);
  newFolders.push_back(folder.str());
  return llvm::Error::success();
}

/// Undoes the publishing of the first `count` outputs. On a file system without
/// hard links, a file that was replaced is lost.
void OutputGroup::takeBack(size_t count) {
  for (const Output &output : ArrayRef(outputs).take_front(count))
    std::ignore = output.replaces ? fs::rename(output.previous, output.target)
                                  : fs::remove(output.target);
}

llvm::Error OutputGroup::publish() {
  llvm::StringSet<> changed;
  std::error_code code;
  size_t count = 0;
  for (; count < outputs.size(); ++count) {
    Output &output = outputs[count];
    StringRef folder = parent_path(output.target);
    changed.insert(folder);
    output.replaces = fs::exists(output.target);
    if (output.replaces && count + 1 < outputs.size()) {
      output.previous = UnfinishedFile::makeName(folder);
      std::ignore = fs::create_hard_link(output.target, output.previous);
    }
    code = output.file->rename(output.target);
    if (code)
      break;
  }
  if (code)
    takeBack(count);
  for (const Output &output : outputs)
    std::ignore = fs::remove(output.previous);
  if (code)
    return describe(outputs[count].path, code);

  for (const std::string &folder : std::exchange(newFolders, {}))
    changed.insert(folder + "/..");
  for (StringRef folder : changed.keys())
    if (llvm::Error error = describe(folder, flushToDevice(folder)))
      return error;
  return llvm::Error::success();
}

llvm::Error tile::checkOutputFolder(StringRef folder,
                                    ArrayRef<std::string> outputs) {
  if (folder.empty())
    return llvm::Error::success();
  auto normalize = [](StringRef path) {
    std::error_code ignored;
    return weakly_canonical(std::filesystem::absolute(path.str(), ignored),
                            ignored);
  };
  // From the folder up to the first that exists.
  for (StringRef path = folder;; path = parent_path(path)) {
    StringRef present = path.empty() ? "." : path;
    fs::file_status status;
    std::error_code code = fs::status(present, status, /*follow=*/false);
    if (!code && !fs::is_directory(present))
      return makeError("{0}: not a folder", present);
    if (!code)
      return describe(folder, UnfinishedFile::create(present).getError());
    if (path.empty() || (code != std::errc::no_such_file_or_directory &&
                         code != std::errc::not_a_directory))
      return describe(folder, code);
    for (StringRef output : outputs)
      if (!output.empty() && normalize(output) == normalize(path))
        return makeError("'{0}' is named for two outputs", output);
  }
}
