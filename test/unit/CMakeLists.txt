find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# add_tile_unit_test(Name SOURCES ... LINK ...)
#
# Tests that read TILE_SHARED_DIR skip when it is absent.
function(add_tile_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/unit)
  # Optimizing GoogleTest's macros takes longer than running them.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE
    ${ARG_LINK} GTest::gmock GTest::gtest_main)
  add_test(NAME unit/${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(unit/${name} PROPERTIES ENVIRONMENT
    "RC_PARAMS=seed=1 max_success=300;TILE_SHARED_DIR=${PROJECT_SOURCE_DIR}/../shared;${TILE_SANITIZER_ENVIRONMENT}")
  # Only the machine's description starts no thread.
  if(NOT name MATCHES "^(Kernel|Target)")
    add_dependencies(tile-threaded ${name})
    set_tests_properties(unit/${name} PROPERTIES LABELS threaded)
  endif()
endfunction()

add_subdirectory(Properties)

add_subdirectory(Mid)
add_subdirectory(CodeGen)
add_subdirectory(Placement)
add_subdirectory(Support)
add_subdirectory(Target)
add_subdirectory(Universe)
add_subdirectory(Simulator)
add_subdirectory(Runtime)
add_subdirectory(Planner)
add_subdirectory(Scheduler)
add_subdirectory(Processor)
