add_tile_library(TileExchangeToC600 MLIR
  SOURCES
  Bindings.cpp
  DebugInfo.cpp
  ExchangeToC600.cpp
  Tiles.cpp

  LINK
  TileC600Dialect
  TileExchangeDialect
)
