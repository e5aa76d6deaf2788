//===- EntryPoint.h - One of several functions in a package -----*- C++ -*-===//

#ifndef TILE_PACKAGE_ENTRYPOINT_H
#define TILE_PACKAGE_ENTRYPOINT_H

#include <string>
#include <vector>

namespace tile {

/// Positions count through the whole package, so entry points that share a
/// parameter list the same one.
struct EntryPoint {
  std::string name;
  /// The position of each of its arguments and results, in order.
  std::vector<unsigned> arguments, results;

  bool operator==(const EntryPoint &) const = default;
};

} // namespace tile

#endif // TILE_PACKAGE_ENTRYPOINT_H
