add_tile_library(TileTarget
  SOURCES
  ExchangeJson.cpp
  ExchangeProblem.cpp
  Instruction.cpp
  JsonSchema.cpp
  Layout.cpp
  RowBuilder.cpp
  ScalarType.cpp
  StorageOrder.cpp
  Supervisor.cpp
  View.cpp

  LINK
  TileSupport

  LINK_PRIVATE
  nlohmann_json::nlohmann_json
)
