add_executable(corrupt-packages corrupt-packages.cpp)
target_link_libraries(corrupt-packages PRIVATE TileRuntime)
