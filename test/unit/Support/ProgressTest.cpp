//===- ProgressTest.cpp - Tests of the progress bar -----------------------===//

#include "tile/Support/Progress.h"

#include <gtest/gtest.h>

using namespace tile;

TEST(ProgressBar, ShowsRateAndTimeLeft) {
  ProgressBar bar("run", 400'000'000, "attempts", llvm::nulls());
  EXPECT_EQ(bar.render(0, 0), "run [--------------------]   0%");
  EXPECT_EQ(bar.render(100'000'000, 25), "run [#####---------------]  25%  "
                                         "4.0M attempts/s  1 min 15 s left");
}
