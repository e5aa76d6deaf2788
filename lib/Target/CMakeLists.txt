add_tile_library(TileTarget
  SOURCES
  Layout.cpp
  ScalarType.cpp
  StorageOrder.cpp
  Supervisor.cpp
  View.cpp

  LINK
  TileSupport
)
