//===- TestTile.h - Runs calls on the simulated processor -------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_CODEGEN_TESTTILE_H
#define TILE_TEST_UNIT_CODEGEN_TESTTILE_H

#include "tile/Planner/Call.h"

namespace tile::test {

using Buffers = std::vector<std::vector<uint8_t>>;

/// Runs `calls` on `buffers`, and on a scratch buffer. Fails the test if one
/// faults, strays from its operands, has two workers store to one word, or
/// takes other cycles than its formula says.
void runCalls(const planner::Calls &calls, Buffers &buffers);

} // namespace tile::test

#endif // TILE_TEST_UNIT_CODEGEN_TESTTILE_H
