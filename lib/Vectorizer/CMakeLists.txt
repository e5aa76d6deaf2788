add_tile_library(TileVectorizer
  SOURCES
  Dealing.cpp
  Lanes.cpp
  LoopNest.cpp
  NestShape.cpp
  Shaping.cpp
  Splitting.cpp
  Vectorizer.cpp

  LINK
  TilePlanner
  TileTarget
)
