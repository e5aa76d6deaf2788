//===- ExchangeAttributes.h - The exchange dialect's attributes -*- C++ -*-===//

#ifndef TILE_DIALECT_EXCHANGE_IR_EXCHANGEATTRIBUTES_H
#define TILE_DIALECT_EXCHANGE_IR_EXCHANGEATTRIBUTES_H

#include "tile/Dialect/Mid/IR/MidAttributes.h"

#include "mlir/IR/OpImplementation.h"

#include "tile/Dialect/Exchange/IR/ExchangeDialect.h.inc"
#include "tile/Dialect/Exchange/IR/ExchangeEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/Exchange/IR/ExchangeAttributes.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Exchange/IR/ExchangeTypes.h.inc"

#endif // TILE_DIALECT_EXCHANGE_IR_EXCHANGEATTRIBUTES_H
