add_tile_library(TileRegistration MLIR
  SOURCES
  Registration.cpp

  LINK
  TileC600Dialect
  TileC600Transforms
  TileExchangeToC600
  TileLinalgToMid
  TileExchangeTransforms
  TileMidDialect
  TileMidModelTransforms
  TileMidToExchange
)
