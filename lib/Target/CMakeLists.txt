add_subdirectory(ISA)

add_tile_library(TileTarget
  SOURCES
  CostModel/CycleFormula.cpp
  ISA/AmpFlagsJson.cpp
  Layout/Batches.cpp
  Layout/ChannelOrder.cpp
  Layout/FloatFormats.cpp
  Layout/Layout.cpp
  Layout/Limits.cpp
  Layout/NumberKind.cpp
  Layout/ScalarOperation.cpp
  Layout/ScalarType.cpp
  Layout/StorageOrder.cpp
  Layout/Strides.cpp
  Layout/View.cpp
  Layout/Window.cpp
  Machine/ExchangeProblem.cpp
  Machine/Instruction.cpp
  Machine/Json/JsonSchema.cpp
  Machine/Json/ProblemJson.cpp
  Machine/Json/RowsJson.cpp
  Machine/RowBuilder.cpp
  Supervisor/Emitter.cpp
  Supervisor/HostProgram.cpp
  Supervisor/HostRows.cpp
  Supervisor/MemoryMap.cpp
  Supervisor/ProgramBuilder.cpp
  Supervisor/Runtime.cpp

  LINK
  TileISA
  TileSupport

  LINK_PRIVATE
  nlohmann_json::nlohmann_json
)
