add_tile_library(TilePipelines MLIR
  SOURCES
  CompileOptions.cpp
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

add_subdirectory(OPH)
