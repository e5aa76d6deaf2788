//===- Error.cpp - Errors that carry a message for the user ---------------===//

#include "tile/Support/Error.h"

llvm::Error tile::addContext(llvm::Error error, const llvm::Twine &context) {
  if (!error)
    return error;
  return llvm::createStringError(context + ": " +
                                 llvm::toString(std::move(error)));
}
