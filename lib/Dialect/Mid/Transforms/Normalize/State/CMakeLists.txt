add_tile_library(TileMidState MLIR
  SOURCES
  AssignState.cpp
  ForwardState.cpp
  UpdateState.cpp

  LINK
  TileMidDialect
)
