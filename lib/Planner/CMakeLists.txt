add_tile_library(TilePlanner
  SOURCES
  Call.cpp
  Delivery.cpp
  Form.cpp
  Homes.cpp
  Layouts.cpp
  LocalCopies.cpp
  Movement.cpp
  Router.cpp
  Runs.cpp
  Search.cpp
  Solver.cpp

  LINK
  TileTarget
)
