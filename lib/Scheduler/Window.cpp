//===- Window.cpp - What a message asks of a tile that takes it -----------===//

#include "Window.h"

using namespace tile;
using namespace tile::scheduler;

const RouteTable scheduler::kRoutes;

ElementMask scheduler::getElements(const AddressSequence &address,
                                   uint32_t words, int iterations) {
  ElementMask elements = getElements(address.first, words);
  for (int iteration = 1; iteration < iterations && address.moves();
       ++iteration)
    elements |= getElements(address.at(iteration), words);
  return elements;
}
