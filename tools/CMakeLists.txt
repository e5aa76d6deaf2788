add_subdirectory(tile-opt)
add_subdirectory(tile-translate)
