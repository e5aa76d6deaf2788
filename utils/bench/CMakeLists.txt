# utils/bench/universe.py builds this when it needs it.
add_executable(plain-loop EXCLUDE_FROM_ALL plain_loop.cpp)
target_link_libraries(plain-loop PRIVATE TileUniverse)
