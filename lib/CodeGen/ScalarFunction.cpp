//===- ScalarFunction.cpp - The parts of a computation's function ---------===//

#include "ScalarFunction.h"

using namespace mlir;
using namespace tile;

ScalarFunction::ScalarFunction(func::FuncOp function)
    : body(&function.front()) {
  for (unsigned index = 0; index < function.getNumArguments(); ++index)
    if (Attribute initial = function.getArgAttr(index, kInitialAttrName))
      initialValues.push_back(initial);
  size_t count = initialValues.size();
  sources = body->getArguments().drop_back(count);
  accumulators = body->getArguments().take_back(count);
  outputs = body->getTerminator()->getOperands().drop_back(count);
  nextValues = body->getTerminator()->getOperands().take_back(count);
  accumulations =
      mid::matchAccumulations(accumulators, nextValues, initialValues);
}
