//===- MidOps.cpp - Verifiers of the ops that a model is made of ----------===//

#include "tile/Dialect/Mid/IR/MidOps.h"
