//===- TestCard.cpp - Calls the package of TestPackage.h ------------------===//

#include "TestCard.h"

#include "llvm/ADT/APFloat.h"

using namespace tile;
using namespace tile::test;

std::vector<uint8_t> test::makeFile(ArrayRef<int> values) {
  std::vector<uint8_t> file;
  for (int value : values) {
    uint16_t bits = llvm::APFloat(llvm::APFloat::IEEEhalf(), value)
                        .bitcastToAPInt()
                        .getZExtValue();
    for (int i = 0; i < kValues; ++i)
      llvm::append_values(file, uint8_t(bits), uint8_t(bits >> 8));
  }
  return file;
}

llvm::Error TestCard::call(int number, ArrayRef<int> values,
                           const CallOptions &options) {
  std::vector<uint8_t> input = {uint8_t(number), 0, 0, 0};
  llvm::append_range(input, makeFile(values));
  card.clearReport();
  return card.call(package.hostExchange.calls[number], input, options)
      .moveInto(output);
}

llvm::Error TestCard::upload(ArrayRef<int> members) {
  hasWeights = true;
  return call(kInitialize, members, {});
}

llvm::Expected<Report> TestCard::call(const CallOptions &options) {
  if (!hasWeights && !options.timingOnly)
    if (llvm::Error error = upload({1, 10, 100}))
      return error;
  if (llvm::Error error = call(kRun, {1000}, options))
    return error;
  return card.getReport();
}

std::string test::failWith(int tile, StringRef from, StringRef to,
                           bool patched) {
  Package package = makePackage(patched);
  replace(package, tile, from, to);
  return llvm::toString(TestCard(package).call().takeError());
}
