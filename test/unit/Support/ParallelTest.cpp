//===- ParallelTest.cpp - Loops that throw, nest and are interrupted ------===//

#include "tile/Support/Parallel.h"
#include "tile/Support/Failures.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

using namespace tile;

TEST(Parallel, NestedLoopsVisitEachIndexOnce) {
  constexpr size_t kRows = 7, kColumns = 3001;
  std::vector<std::atomic<int>> visits(kRows * kColumns);
  parallelFor(0, kRows, [&](size_t row) {
    parallelFor(row * kColumns, (row + 1) * kColumns,
                [&](size_t index) { ++visits[index]; });
  });
  for (const std::atomic<int> &count : visits)
    ASSERT_EQ(count, 1);
}

TEST(Parallel, AnyThreadsExceptionReachesTheCaller) {
  for (size_t failing = 0; failing < 64; ++failing)
    EXPECT_THROW(parallelFor(0, 64,
                             [&](size_t index) {
                               std::this_thread::yield();
                               if (index == failing)
                                 throw std::bad_alloc();
                             }),
                 std::bad_alloc);
  EXPECT_THROW(runOnOwnThread([] { throw std::bad_alloc(); }).get(),
               std::bad_alloc);
}

TEST(Parallel, AnInterruptionEndsALoopEarly) {
  constexpr size_t kCount = 1000;
  std::atomic<size_t> done = 0;
  setInterruptCheck([](void *) { return true; }, nullptr);
  EXPECT_THROW(parallelFor(0, kCount,
                           [&](size_t) {
                             std::this_thread::sleep_for(kInterruptCheckPeriod);
                             ++done;
                           }),
               Interrupted);
  setInterruptCheck(nullptr, nullptr);
  EXPECT_LT(done, kCount);
}
