add_tile_library(TileC600Transforms MLIR
  SOURCES
  Encode.cpp
  RowStorage.cpp
  SupervisorCode.cpp

  LINK
  TileC600Dialect
  TileScheduler
)
