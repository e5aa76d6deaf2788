add_subdirectory(tile-opt)
add_subdirectory(tile-translate)
add_subdirectory(tile-run)
add_subdirectory(tile-compile)
