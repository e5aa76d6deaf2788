set(tables ${TILE_GENERATED_INCLUDE_DIR}/tile/Target/ISA/InstructionTables.inc)
file(MAKE_DIRECTORY ${TILE_GENERATED_INCLUDE_DIR}/tile/Target/ISA)
file(RELATIVE_PATH relative ${CMAKE_CURRENT_BINARY_DIR} ${tables})
set(LLVM_TARGET_DEFINITIONS InstructionTables.td)
set(LLVM_TABLEGEN_EXE ${LLVM_TOOLS_BINARY_DIR}/llvm-tblgen)
tablegen(LLVM ${relative} -gen-searchable-tables
  EXTRA_INCLUDES ${PROJECT_SOURCE_DIR}/mlir-dialects)
add_custom_target(tile-instruction-tables DEPENDS ${tables})
add_dependencies(tile-headers tile-instruction-tables)

add_tile_library(TileISA
  SOURCES
  AmpFlags.cpp
  Assembly.cpp
  InstructionSet.cpp
  Listing.cpp
)
add_dependencies(TileISA tile-instruction-tables)
target_include_directories(TileISA SYSTEM PUBLIC
  $<BUILD_INTERFACE:${TILE_GENERATED_INCLUDE_DIR}>)
