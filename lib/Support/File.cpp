//===- File.cpp - Files that appear whole or not at all -------------------===//

#include "tile/Support/File.h"

#include "tile/Support/Error.h"

#include "llvm/Support/raw_ostream.h"

llvm::Error tile::writeFile(StringRef path,
                            function_ref<void(llvm::raw_ostream &)> write) {
  return llvm::writeToOutput(
      path, [&](llvm::raw_ostream &stream) -> llvm::Error {
        write(stream);
        stream.flush();
        auto *file = dynamic_cast<llvm::raw_fd_ostream *>(&stream);
        if (!file || !file->has_error())
          return llvm::Error::success();
        std::error_code code = file->error();
        file->clear_error();
        return makeError("{0}: {1}", path, code.message());
      });
}
