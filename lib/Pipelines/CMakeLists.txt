add_tile_library(TileRegistration MLIR
  SOURCES
  Registration.cpp

  LINK
  TileC600Dialect
  TileLinalgToMid
  TileExchangeDialect
  TileMidDialect
  TileMidModelTransforms
  TileMidToExchange
)
