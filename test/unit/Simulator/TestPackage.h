//===- TestPackage.h - A small package written by hand ----------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_SIMULATOR_TESTPACKAGE_H
#define TILE_TEST_UNIT_SIMULATOR_TESTPACKAGE_H

#include "tile/Package/Package.h"

namespace tile::test {

constexpr int kSender = 0, kReceiver = 274, kIdler = 5;
constexpr uint32_t kKernel = 0x4C300, kProgram = 0x4C800, kTable = 0x58800;
constexpr uint32_t kRows = 0x6C000, kData = 0x80000;
constexpr uint32_t kInbox = kData + 0x100, kResult = kData + 0x200;
constexpr int kIterations = 3;
/// Two F16 values for each worker.
constexpr int kValues = 12, kBytes = 2 * kValues;

/// The index and the number of each host call.
constexpr int kRun = 0, kInitialize = 1;

/// In each of three iterations the sender sends one member of the parameter
/// `w`, and the receiver adds it to its input `x`. The sender finds the member
/// through m6, or else through a patch.
///
/// Each host call starts with a batch in which all three tiles read its number.
/// The sender owns itself and the idler, and the receiver owns itself.
Package makePackage(bool patched = false);

/// Replaces the first instruction `from` in the code of a logical tile. Any
/// other word is written as a number.
void replace(Package &package, int tile, StringRef from, StringRef to);

} // namespace tile::test

#endif // TILE_TEST_UNIT_SIMULATOR_TESTPACKAGE_H
