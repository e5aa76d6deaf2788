//===- Error.h - Errors that carry a message for the user -------*- C++ -*-===//

#ifndef TILE_SUPPORT_ERROR_H
#define TILE_SUPPORT_ERROR_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <utility>

namespace tile {

/// Returns an error whose message is `llvm::formatv(format, arguments...)`.
template <typename... Arguments>
llvm::Error makeError(const char *format, Arguments &&...arguments) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Arguments>(arguments)...).str());
}

/// Puts "`context`: " before the message of `error`, unless it is a success.
llvm::Error addContext(llvm::Error error, const llvm::Twine &context);

} // namespace tile

#endif // TILE_SUPPORT_ERROR_H
