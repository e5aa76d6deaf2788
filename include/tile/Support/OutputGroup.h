//===- OutputGroup.h - Outputs that appear together -------------*- C++ -*-===//

#ifndef TILE_SUPPORT_OUTPUTGROUP_H
#define TILE_SUPPORT_OUTPUTGROUP_H

#include "tile/Support/Error.h"
#include "tile/Support/UnfinishedFile.h"

#include "llvm/ADT/StringSet.h"

namespace tile {

/// The files that one command writes. They get their names once all are whole,
/// and if one cannot, the others are taken back.
class OutputGroup {
public:
  /// Runs `work`. The files that this thread writes meanwhile with `writeFile`
  /// appear only if it succeeds. Within another group, they join that one.
  static llvm::Error run(function_ref<llvm::Error(OutputGroup &)> work);

  /// Takes a whole `file` for the resolved name `target`. Errors call it
  /// `path`.
  llvm::Error add(StringRef path, StringRef target,
                  std::unique_ptr<UnfinishedFile> file);
  /// Makes `folder` and its parents, which go again if the group fails.
  llvm::Error makeFolder(StringRef folder);

private:
  struct Output {
    std::string path, target;
    std::unique_ptr<UnfinishedFile> file;
    /// Another name of the file that it replaces, while that may be needed.
    std::string previous = {};
    bool replaces = false;
  };

  ~OutputGroup();
  llvm::Error publish();
  void takeBack(size_t count);

  std::vector<Output> outputs;
  llvm::StringSet<> targets;
  std::vector<std::string> newFolders;
};

/// Checks, before any long work, that `folder` is one or could be made, that it
/// takes new files, and that none of `outputs` is in its way.
llvm::Error checkOutputFolder(StringRef folder,
                              ArrayRef<std::string> outputs = {});

} // namespace tile

#endif // TILE_SUPPORT_OUTPUTGROUP_H
