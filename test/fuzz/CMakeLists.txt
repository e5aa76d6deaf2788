# One program holds every target, since each link is slow. It always has libFuzzer,
# but only a build with TILE_SANITIZE=address gives that any coverage to follow.
add_executable(tile-fuzz Driver.cpp FileTargets.cpp IRTargets.cpp Mutators.cpp)
target_link_libraries(tile-fuzz PRIVATE
  TileC600ToPackage
  TilePackageSchema
  TileParser
  TileProfile
  TileRegistration
  TileRuntime
  TileUniverse
  TileUpgrade
  TileViewer)
# -fsanitize=fuzzer would put libstdc++ before ASan's runtime, which must come first.
tile_find_clang_runtime(libfuzzer fuzzer a)
target_link_libraries(tile-fuzz PRIVATE ${libfuzzer})
target_include_directories(tile-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/lib)
tile_use_mlir(tile-fuzz)
set_source_files_properties(Driver.cpp FileTargets.cpp Mutators.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
