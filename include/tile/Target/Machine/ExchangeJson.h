//===- ExchangeJson.h - The PROBLEM and ROWS files --------------*- C++ -*-===//
//
// docs/exchange-rows.md describes both formats. Either may be compressed with
// gzip, and is written so to a path that ends in ".gz". "-" is the standard
// stream.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_MACHINE_EXCHANGEJSON_H
#define TILE_TARGET_MACHINE_EXCHANGEJSON_H

#include "tile/Target/Machine/ExchangeProblem.h"
#include "tile/Target/Machine/ExchangeRows.h"
#include "llvm/Support/raw_ostream.h"

namespace tile {

/// Every phase of the result verifies. Errors name the phase and the transfer.
llvm::Expected<ExchangeProblem> parseProblem(StringRef json);
llvm::Expected<ExchangeProblem> readProblem(StringRef path);
void printProblem(const ExchangeProblem &problem, llvm::raw_ostream &os);
llvm::Error writeProblem(const ExchangeProblem &problem, StringRef path);

/// Tiles exist and have one row each, rows have words, and patches name
/// distinct words of their row. No rule of the fabric is checked, nor are the
/// lengths of `m6` and `values` compared with a problem's iterations.
llvm::Expected<std::vector<PhaseRows>> parseRows(StringRef json);
llvm::Expected<std::vector<PhaseRows>> readRows(StringRef path);
void printRows(ArrayRef<PhaseRows> phases, llvm::raw_ostream &os);
llvm::Error writeRows(ArrayRef<PhaseRows> phases, StringRef path);

} // namespace tile

#endif // TILE_TARGET_MACHINE_EXCHANGEJSON_H
