# The functions with which every directory declares its targets. They use plain
# add_library, because LLVM's wrappers turn exceptions off and link MLIR's static
# libraries beside the shared one.

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

set(TILE_GENERATED_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${TILE_GENERATED_INCLUDE_DIR})

add_custom_target(tile-headers)
add_custom_target(tile-reference)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(TilePrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(TilePrecompiled PRIVATE
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/IR/Builders.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/IR/Matchers.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h>)

function(tile_use_mlir target)
  target_link_libraries(${target} PUBLIC MLIR)
  target_include_directories(${target} SYSTEM PUBLIC
    $<BUILD_INTERFACE:${TILE_GENERATED_INCLUDE_DIR}>)
  target_precompile_headers(${target} REUSE_FROM TilePrecompiled)
  add_dependencies(${target} tile-headers)
endfunction()

# add_tile_library(Name [MLIR] SOURCES ... [LINK ...] [LINK_PRIVATE ...])
#
# Without MLIR, the library may use LLVM's support classes but nothing of MLIR.
function(add_tile_library name)
  cmake_parse_arguments(ARG "MLIR" "" "SOURCES;LINK;LINK_PRIVATE" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PUBLIC ${ARG_LINK} LLVM PRIVATE ${ARG_LINK_PRIVATE})
  if(ARG_MLIR)
    tile_use_mlir(${name})
  endif()
endfunction()

# add_tile_tool(name SOURCES ... LINK ...)
function(add_tile_tool name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  tile_use_mlir(${name})
endfunction()

# tile_tablegen(Input.td tile/Path/Output.inc -gen-... [flags])
#
# Generates a header that sources include by the given path.
function(tile_tablegen input output)
  set(LLVM_TARGET_DEFINITIONS ${input})
  get_filename_component(directory ${TILE_GENERATED_INCLUDE_DIR}/${output} DIRECTORY)
  file(MAKE_DIRECTORY ${directory})
  file(RELATIVE_PATH relative ${CMAKE_CURRENT_BINARY_DIR}
    ${TILE_GENERATED_INCLUDE_DIR}/${output})
  tablegen(MLIR ${relative} ${ARGN} EXTRA_INCLUDES ${PROJECT_SOURCE_DIR}/mlir-dialects)
  string(MAKE_C_IDENTIFIER ${output} target)
  add_custom_target(${target} DEPENDS ${TILE_GENERATED_INCLUDE_DIR}/${output})
  add_dependencies(tile-headers ${target})
endfunction()

# tile_tablegen_pair(Input.td tile/Path/Stem kind [flags])
#
# Generates Stem.h.inc with -gen-<kind>-decls, and Stem.cpp.inc with -gen-<kind>-defs.
function(tile_tablegen_pair input stem kind)
  tile_tablegen(${input} ${stem}.h.inc -gen-${kind}-decls ${ARGN})
  tile_tablegen(${input} ${stem}.cpp.inc -gen-${kind}-defs ${ARGN})
endfunction()

# tile_reference(Input.td Page.md -gen-...-doc [flags])
#
# Generates a reference page. The target tile-reference copies it into
# docs/reference, and a test fails while the copy there is stale.
function(tile_reference input page)
  set(LLVM_TARGET_DEFINITIONS ${input})
  tablegen(MLIR ${page} ${ARGN} EXTRA_INCLUDES ${PROJECT_SOURCE_DIR}/mlir-dialects)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${page})
  set(published ${PROJECT_SOURCE_DIR}/docs/reference/${page})
  string(MAKE_C_IDENTIFIER ${page} target)
  add_custom_target(generate-${target} ALL DEPENDS ${generated})
  add_custom_target(publish-${target}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${generated} ${published}
    DEPENDS generate-${target})
  add_dependencies(tile-reference publish-${target})
  add_test(NAME reference/${page}
    COMMAND ${CMAKE_COMMAND} -E compare_files ${generated} ${published})
endfunction()
