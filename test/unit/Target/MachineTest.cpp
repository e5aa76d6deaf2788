//===- MachineTest.cpp - Tile numbers, routes and elements ----------------===//

#include "tile/Target/Machine/Machine.h"

#include "gtest/gtest.h"

using namespace tile;

TEST(Machine, NumberingsAreInverses) {
  EXPECT_EQ(toPhysical(274), 9);
  EXPECT_EQ(toPhysical(1286), 53);
  for (int tile = 0; tile < kNumTiles; ++tile) {
    EXPECT_EQ(toLogical(toPhysical(tile)), tile);
    EXPECT_EQ(toPhysical(getPartner(tile)), toPhysical(tile) ^ 2);
  }
}

TEST(Machine, RoutesDependOnDirection) {
  EXPECT_EQ(getRoute(4, 0).direction, 2);
  EXPECT_EQ(getRoute(4, 0).toMux, -19);
  EXPECT_EQ(getRoute(0, 4).direction, 1);
  EXPECT_EQ(getRoute(0, 4).toMux, -27);
}

TEST(Machine, ElementsCoverSram) {
  EXPECT_EQ(getElementBegin(kNumElements), kSramEnd);
  for (int element = 0; element < kNumElements; ++element) {
    EXPECT_EQ(getElement(getElementBegin(element)), element);
    EXPECT_EQ(getElement(getElementBegin(element + 1) - 1), element);
  }
}
