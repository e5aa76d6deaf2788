//===- TestPackage.h - A small package written by hand ----------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_SIMULATOR_TESTPACKAGE_H
#define TILE_TEST_UNIT_SIMULATOR_TESTPACKAGE_H

#include "tile/Package/Package.h"
#include "tile/Target/Supervisor.h"

namespace tile::test {

constexpr int kSender = 0, kReceiver = 274, kIdler = 5;
constexpr uint32_t kKernelEntry = 0x60000, kRows = 0x6C000, kData = 0x80000;
constexpr uint32_t kInbox = kData + 0x100, kResult = kData + 0x200;
constexpr int kIterations = 3;

using Program = std::vector<supervisor::Instruction>;

/// In each of three iterations the sender sends one member of the parameter
/// `w`, six F16 values, and the receiver adds it to its input `x`. The sender
/// finds the member through m6, or else through a patch.
Package makePackage(bool patched = false);

/// Replaces the first `from` in the program of a logical tile.
void replace(Package &package, int tile, supervisor::Instruction from,
             supervisor::Instruction to);

} // namespace tile::test

#endif // TILE_TEST_UNIT_SIMULATOR_TESTPACKAGE_H
