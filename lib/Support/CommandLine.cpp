//===- CommandLine.cpp - Options that take several files ------------------===//

#include "tile/Support/CommandLine.h"

#include "llvm/Support/Path.h"

using namespace tile;

SmallVector<const char *>
tile::repeatListOptions(ArrayRef<const char *> arguments,
                        ArrayRef<const char *> options,
                        ArrayRef<StringRef> extensions) {
  SmallVector<const char *> rewritten;
  const char *const *open = options.end();
  for (const char *argument : arguments) {
    StringRef text = argument;
    if (text.starts_with("-") && text != "-")
      open = llvm::find(options, text.split('=').first);
    else if (open != options.end() && StringRef(*open) != rewritten.back() &&
             llvm::is_contained(extensions, llvm::sys::path::extension(text)))
      rewritten.push_back(*open);
    rewritten.push_back(argument);
  }
  return rewritten;
}
