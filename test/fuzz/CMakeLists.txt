# One program holds every target, since each link is slow. It always has libFuzzer,
# but only a build with TILE_SANITIZE=address gives that any coverage to follow.
set(without_mlir
  Driver.cpp
  EditedRun.cpp
  FileTargets.cpp
  LawMemory.cpp
  Mutators.cpp
  PackageTargets.cpp
  UniverseTargets.cpp
  WorkerTarget.cpp)
add_executable(tile-fuzz IRTargets.cpp ${without_mlir})
target_link_libraries(tile-fuzz PRIVATE
  TileC600ToPackage
  TileCShared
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
target_include_directories(tile-fuzz PRIVATE
  ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/Universe)
tile_use_mlir(tile-fuzz)
set_source_files_properties(${without_mlir} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# Sends the calls of a function of tile::universe to LawMemory.cpp, where `macro` is its symbol.
function(remember_calls macro mangled)
  set(symbol _ZN4tile8universe${mangled})
  target_link_options(tile-fuzz PRIVATE LINKER:--wrap=${symbol})
  set_property(SOURCE LawMemory.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${symbol}")
endfunction()
remember_calls(GET_SHIPPED 3Law10getShippedEb)
remember_calls(PARSE_STORED 3Law11parseStoredEN4llvm9StringRefEbb)
remember_calls(PARSE_FOR_DIPOLES 3Law15parseForDipolesEN4llvm9StringRefES3_)
remember_calls(COMPILE 11CompiledLaw7compileERKNS0_3LawERKNS0_6ConfigERKNS0_10LawOutputsE)
