add_tile_library(TileExchangeDialect MLIR
  SOURCES
  Builders.cpp
  ExchangeDialect.cpp
  ExchangeOps.cpp
  FunctionProgram.cpp
  TableEncoding.cpp
  TableSyntax.cpp

  LINK
  TileMidDialect
  TilePlacement
  TileScheduler
  TileWorkerDialect
)
