//===- TestCard.h - Calls the package of TestPackage.h ----------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_SIMULATOR_TESTCARD_H
#define TILE_TEST_UNIT_SIMULATOR_TESTCARD_H

#include "TestPackage.h"

#include "tile/Simulator/Card.h"

namespace tile::test {

/// For each value, as many F16 copies as a tensor has.
std::vector<uint8_t> makeFile(ArrayRef<int> values);

class TestCard {
public:
  explicit TestCard(const Package &package)
      : package(package), card(cantFail(Card::load(package))) {}

  llvm::Error upload(ArrayRef<int> members);
  /// Runs on an input of 1000. Unless there has been an upload, that of 1, 10
  /// and 100 comes first.
  llvm::Expected<Report> call(const CallOptions &options = {});

  std::vector<uint8_t> output;

private:
  llvm::Error call(int number, ArrayRef<int> values,
                   const CallOptions &options);

  const Package &package;
  Card card;
  bool hasWeights = false;
};

/// The error of a call after one instruction is replaced.
std::string failWith(int tile, StringRef from, StringRef to,
                     bool patched = false);

} // namespace tile::test

#endif // TILE_TEST_UNIT_SIMULATOR_TESTCARD_H
