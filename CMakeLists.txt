cmake_minimum_required(VERSION 3.25)

# GCC 12 miscompiles MLIR's trait lookup under hidden visibility, and is slower.
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER clang-22)
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
project(Tilestack VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "MLIR compilers for the Graphcore C600 and for OPH universes")

option(TILE_BUILD_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions stay on: a wrong package is worse than a stopped compiler.
set(CMAKE_CXX_FLAGS_RELEASE -O2)

# CMAKE_POSITION_INDEPENDENT_CODE would give executables -fPIE, which cannot
# share the precompiled header.
add_compile_options(-fPIC -Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers "SHELL:-Xclang -fno-pch-timestamp"
  --warning-suppression-mappings=${PROJECT_SOURCE_DIR}/cmake/SuppressedWarnings.txt)
add_link_options(-fuse-ld=lld)
# Debian keeps libMLIR where the loader does not look.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/Sanitizers.cmake)
include(cmake/Dependencies.cmake)
include(cmake/AddTile.cmake)

enable_testing()
add_subdirectory(mlir-dialects)
add_subdirectory(lib)
add_subdirectory(tools)
if(TILE_BUILD_TESTS)
  add_subdirectory(test)
  add_subdirectory(utils/bench)
  add_subdirectory(utils/clang-tidy)
  add_subdirectory(utils/fuzz)
endif()

include(cmake/Install.cmake)
include(cmake/DebianPackage.cmake)
