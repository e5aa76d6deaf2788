add_tile_library(TilePipelines MLIR
  SOURCES
  Cards.cpp
  CompileOptions.cpp
  CompilePipeline.cpp
  CompileReport.cpp
  Compiler.cpp
  ElidedConstants.cpp
  KernelListing.cpp
  PassRunner.cpp
  PlanSearch.cpp
  SavedPlan.cpp

  LINK
  TileC600Transforms
  TileCodeGen
  TileExchangeToC600
  TileExchangeTransforms
  TileFrontend
  TileLinalgToMid
  TileMidAssertions
  TileMidBatching
  TileMidCalibration
  TileMidFusion
  TileMidModelTransforms
  TileMidOrdering
  TileMidPartition
  TileMidPrecision
  TileMidRaise
  TileMidRecipePasses
  TileMidRecipes
  TileMidState
  TileMidToExchange
  TileMidWindows
  TileWorkerDialect
)

add_subdirectory(OPH)
