add_custom_target(tile-threaded)

add_subdirectory(fuzz)
add_subdirectory(unit)

# Debian's NumPy belongs to the system's Python, which may not be first on PATH.
find_program(TILE_PYTHON python3 HINTS /usr/bin REQUIRED)
find_program(TILE_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit
  COMMAND ${TILE_LIT} -sv --show-unsupported ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(lit PROPERTIES RUN_SERIAL ON TIMEOUT 7200)

# `utils/run-tests --sanitize=thread` builds and runs only what uses several threads.
if(TILE_SANITIZE STREQUAL "thread")
  add_dependencies(tile-threaded tile-compile tile-opt tile-run tile-translate tile-universe)
  set(threaded_tests
    "integration/(calibration|cards/layers|mlp|recipes|repeat|threads)[.]"
    "tile-compile/(coalescing|problem)[.]"
    "C600ToPackage/"
    "Universe/(dipoles|ensembles|interruptions|resume|threads|verify-and-replay)[.]")
  list(JOIN threaded_tests "|" filter)
  set_tests_properties(lit PROPERTIES LABELS threaded ENVIRONMENT LIT_FILTER=${filter})
endif()
