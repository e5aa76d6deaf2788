//===- TableFormats.h - Tables as text and as attributes --------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_EXCHANGE_IR_TABLEFORMATS_H
#define TILE_LIB_DIALECT_EXCHANGE_IR_TABLEFORMATS_H

#include "tile/Dialect/Exchange/IR/ExchangeOps.h"

namespace tile::exchange {

//===----------------------------------------------------------------------===//
// Custom syntax
//===----------------------------------------------------------------------===//

using UnresolvedBuffers = SmallVectorImpl<mlir::OpAsmParser::UnresolvedOperand>;

mlir::ParseResult parseAllocations(mlir::OpAsmParser &parser,
                                   Shared<AllocationTable> &table);
void printAllocations(mlir::OpAsmPrinter &printer, mlir::Operation *,
                      const Shared<AllocationTable> &table);

mlir::ParseResult parsePatches(mlir::OpAsmParser &parser,
                               Shared<AllocationTable> &table);
void printPatches(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                  const Shared<AllocationTable> &table);

mlir::ParseResult parseTransfers(mlir::OpAsmParser &parser,
                                 UnresolvedBuffers &buffers,
                                 Shared<TransferTable> &table);
void printTransfers(mlir::OpAsmPrinter &printer, mlir::Operation *,
                    mlir::OperandRange buffers,
                    const Shared<TransferTable> &table);

mlir::ParseResult parseSchedule(mlir::OpAsmParser &parser,
                                Shared<Schedule> &schedule);
void printSchedule(mlir::OpAsmPrinter &printer, mlir::Operation *,
                   const Shared<Schedule> &schedule);

mlir::ParseResult parseCalls(mlir::OpAsmParser &parser,
                             UnresolvedBuffers &buffers,
                             mlir::ArrayAttr &kernels,
                             Shared<CallTable> &table);
void printCalls(mlir::OpAsmPrinter &printer, mlir::Operation *,
                mlir::OperandRange buffers, mlir::ArrayAttr kernels,
                const Shared<CallTable> &table);

//===----------------------------------------------------------------------===//
// The generic form and bytecode
//===----------------------------------------------------------------------===//

template <typename Table>
mlir::Attribute encodeTable(mlir::MLIRContext *context,
                            const Shared<Table> &table);

template <typename Table>
mlir::LogicalResult
decodeTable(Shared<Table> &table, mlir::Attribute attribute,
            function_ref<mlir::InFlightDiagnostic()> emitError);

template <typename Table>
mlir::LogicalResult readTable(mlir::DialectBytecodeReader &reader,
                              Shared<Table> &table) {
  mlir::Attribute attribute;
  if (failed(reader.readAttribute(attribute)))
    return mlir::failure();
  return decodeTable(table, attribute, [&] { return reader.emitError(); });
}

} // namespace tile::exchange

#endif // TILE_LIB_DIALECT_EXCHANGE_IR_TABLEFORMATS_H
