//===- Locations.cpp - Where an op was written, as text -------------------===//

#include "tile/Support/IR/Locations.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

std::optional<std::string> tile::describePlace(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return std::nullopt;
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                       place.getLine(), place.getColumn())
      .str();
}

std::string tile::addPlace(Location location, const Twine &message) {
  std::optional<std::string> place = describePlace(location);
  return place ? (*place + ": " + message).str() : message.str();
}
