//===- CallRecorder.h - Makes a case of a kernel's call ---------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_CALLRECORDER_H
#define TILE_LIB_SIMULATOR_CALLRECORDER_H

#include "LoadedTile.h"
#include "tile/Simulator/Processor/Case.h"

namespace tile::sim {

/// Watches one call, so that another processor can repeat it. The case holds
/// only the kernel's code and the memory that the call loads.
class CallRecorder {
public:
  /// `processor` is about to run `code`, and must stay until `finish`.
  CallRecorder(const LoadedTile &loaded, const Segment &code,
               const processor::Processor &processor);

  /// Ends a call that has returned after `cycles`.
  processor::Case finish(int64_t cycles);

private:
  const LoadedTile &loaded;
  const Segment &code;
  processor::Case call;
  /// All of SRAM as the call found it.
  std::vector<uint8_t> before;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_CALLRECORDER_H
