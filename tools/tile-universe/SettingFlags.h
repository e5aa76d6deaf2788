//===- SettingFlags.h - Flags that become options in JSON -------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_UNIVERSE_SETTINGFLAGS_H
#define TILE_TOOLS_TILE_UNIVERSE_SETTINGFLAGS_H

#include "tile/Support/Json.h"
#include "tile/Support/LLVM.h"

#include "llvm/Support/CommandLine.h"

#include <deque>

namespace tile {

/// A flag that sets the key of the same name in a config. The library checks
/// the values.
struct Setting {
  /// An `Axis` is NAME=A,B,C, and adds a list to an object.
  enum Kind { Number, Text, Switch, Axis, Ignored };

  const char *flag, *valueName;
  Kind kind;
  const char *description;
};

/// The flags of `run`, `dipoles` and `ensemble`.
class SettingFlags {
public:
  SettingFlags(llvm::cl::SubCommand &run, llvm::cl::SubCommand &dipoles,
               llvm::cl::SubCommand &ensemble,
               llvm::cl::OptionCategory &category);

  /// Returns the options that the given flags have set.
  llvm::Expected<Json> takeOptions();

private:
  void add(const Setting &setting, llvm::cl::SubCommand &command);
  void set(const Setting &setting, StringRef text);
  void addAxis(StringRef text);

  llvm::cl::OptionCategory &category;
  std::deque<llvm::cl::opt<std::string>> values;
  std::deque<llvm::cl::opt<bool>> switches;
  Json options = Json::object();
  std::string failure;
};

} // namespace tile

#endif // TILE_TOOLS_TILE_UNIVERSE_SETTINGFLAGS_H
