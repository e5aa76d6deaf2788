add_tile_library(TileRegistration MLIR
  SOURCES
  ModelContext.cpp
  Registration.cpp

  LINK
  TileFrontend
  TileMidPrecision
  TileOPHPipelines
  TilePipelines
  TileVectorToWorker
  TileWorkerLegalize
  TileWorkerTransforms
)

add_tile_library(TilePackageTranslations MLIR
  SOURCES
  Translations.cpp

  LINK
  TileC600ToPackage
  TileSimulator
  TileUpgrade
)

add_subdirectory(Plugin)
