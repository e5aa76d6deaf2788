add_executable(corrupt-packages corrupt-packages.cpp)
target_link_libraries(corrupt-packages PRIVATE TileRuntime)

add_tile_library(TileRandomCase SOURCES RandomCase.cpp LINK TileSimulatorProcessor)
target_include_directories(TileRandomCase PUBLIC .)
add_executable(random-cases random-cases.cpp)
target_link_libraries(random-cases PRIVATE TileRandomCase)
