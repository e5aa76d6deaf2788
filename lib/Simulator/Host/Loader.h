//===- Loader.h - The host's side of the peer's loader ----------*- C++ -*-===//
//
// It knows a package's host exchange and the bytes of its files, and nothing of
// what they hold.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_HOST_LOADER_H
#define TILE_LIB_SIMULATOR_HOST_LOADER_H

#include "HostPhase.h"
#include "tile/Package/Package.h"
#include "tile/Simulator/Host/InputFile.h"

#include <map>

namespace tile::sim {

/// What the loader demands of a package beyond Package::verify.
Error checkLoadable(const Package &package);

class Loader {
public:
  /// Attaches the pages of a package that is loadable.
  explicit Loader(const HostExchange &exchange);

  /// Makes a call, and returns its output file. `runPhase` takes the two steps
  /// of a batch.
  Expected<std::vector<uint8_t>>
  call(const HostCall &call, InputFile &input,
       function_ref<Error(const Batch &)> runPhase);

private:
  AddressRange getRange(const HostSlice &slice) const;
  uint8_t *at(const HostSlice &slice) {
    return pages.data() + getRange(slice).start();
  }
  bool reusesPages(const HostCall &call) const;
  Batch describe(ArrayRef<HostSlice> slices, bool isOutput);

  /// Where each page starts in `pages`, by its index.
  std::map<uint32_t, uint64_t> starts;
  std::vector<uint8_t> pages;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_HOST_LOADER_H
