add_tile_library(TilePlacement
  SOURCES
  Mapping.cpp
  MappingSearch.cpp
  Placement.cpp
  Program.cpp
  ResourceModel.cpp
  SupportStorage.cpp
  TileNeeds.cpp
  TilePacker.cpp
  Timeline.cpp
  VerifyPlacement.cpp

  LINK
  TileSupport
  TileTarget
)
