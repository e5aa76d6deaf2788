add_tile_library(TileC600Transforms MLIR
  SOURCES
  Encode.cpp
  HostPlan.cpp
  Link.cpp
  LinkHost.cpp
  PlanHost.cpp
  Routines.cpp
  SetAmpFlags.cpp

  LINK
  TileC600Dialect
  TileMidDialect
  TilePackage
  TilePlacement
  TileWorkerDialect
)
