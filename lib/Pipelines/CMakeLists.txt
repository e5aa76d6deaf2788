add_tile_library(TilePipelines MLIR
  SOURCES
  CompilePipeline.cpp
  CompileReport.cpp
  Compiler.cpp
  ElidedConstants.cpp
  SavedPlan.cpp

  LINK
  TileC600Transforms
  TileExchangeToC600
  TileExchangeTransforms
  TileLinalgToMid
  TileMidCalibration
  TileMidModelTransforms
  TileMidToExchange

  LINK_PRIVATE
  nlohmann_json::nlohmann_json
)
add_tile_library(TileOPHPipelines MLIR SOURCES OPHPipelines.cpp LINK TileOPHToLoops)

add_tile_library(TileRegistration MLIR
  SOURCES
  ModelContext.cpp
  Registration.cpp

  LINK
  TileC600Dialect
  TileC600Transforms
  TileExchangeToC600
  TileLinalgToMid
  TileExchangeTransforms
  TileExchangeDialect
  TileMidDialect
  TileMidModelTransforms
  TileMidToExchange
  TilePipelines
  TileOPHPipelines
)
