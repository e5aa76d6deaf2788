//===- Activations.cpp - Functions that have a library kernel -------------===//

#include "Activations.h"

#include "tile/Dialect/Mid/IR/MidOps.h"

#include <cmath>

using namespace tile;
using namespace tile::importer;

static float gelu(float x) {
  return x / 2 * (1 + std::tanh(0.797884583F * (x + 0.044715F * x * x * x)));
}

static constexpr Activation kActivations[] = {
    // Admits both the erf form and constants rounded to 16 bits. The kernel's
    // own error is three times as large.
    {mid::GeluOp::getOperationName(), gelu, 7e-4F},
};

ArrayRef<Activation> importer::getActivations() { return kActivations; }
