//===- EditedRun.h - A directory of the fixtures, with one edit -*- C++ -*-===//

#ifndef TILE_TEST_FUZZ_EDITEDRUN_H
#define TILE_TEST_FUZZ_EDITEDRUN_H

#include "tile/Universe/RunDirectory.h"

#include <map>

namespace tile::fuzz {

/// A copy of a run, a matrix or an ensemble, which is edited while this lives.
/// The digests are made to match, so that the readers behind them are reached.
class EditedRun {
public:
  /// The first line of `input` names a folder of the fixtures' runs, a file in
  /// it, and perhaps an array of that file. The rest takes the place of the
  /// file or array; if it is empty, that is removed.
  static llvm::Expected<std::unique_ptr<EditedRun>> create(StringRef input);
  ~EditedRun();

  StringRef getName() const { return name; }
  StringRef getFile() const { return file; }
  /// The directory as it is in the fixtures, and the copy.
  universe::RunDirectory getOriginal() const;
  universe::RunDirectory getCopy() const;

  /// Lets a command write to the copy, which the next input then makes anew.
  void giveAway() { isGivenAway = true; }

private:
  using Files = std::map<std::string, std::string, std::less<>>;

  EditedRun(StringRef name, StringRef file, const Files &originals)
      : name(name), file(file), originals(originals) {}

  static const llvm::StringMap<Files> &getFixtures();
  std::string replaceArray(StringRef array, StringRef bytes) const;
  void replace(const std::string &path, std::string bytes);
  void write(StringRef path, StringRef bytes) const;

  std::string name, file;
  const Files &originals;
  Files edits;
  bool isGivenAway = false;
};

} // namespace tile::fuzz

#endif // TILE_TEST_FUZZ_EDITEDRUN_H
