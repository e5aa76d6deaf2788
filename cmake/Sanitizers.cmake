# Instruments our own code. Debian's libLLVM and libMLIR stay as they are.

set(TILE_SANITIZE "" CACHE STRING
  "address (with UBSan and libFuzzer's coverage), thread, or empty")

if(TILE_SANITIZE STREQUAL "address")
  # The check of function types reads before a function's entry, where code from
  # the JIT may have no page.
  set(flags -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=function
    -fno-sanitize-recover=all)
elseif(TILE_SANITIZE STREQUAL "thread")
  set(flags -fsanitize=thread)
elseif(TILE_SANITIZE)
  message(FATAL_ERROR "TILE_SANITIZE is '${TILE_SANITIZE}', not address or thread")
endif()

if(TILE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE -O1)
  add_compile_options(${flags} -gline-tables-only -fno-omit-frame-pointer)
  add_link_options(${flags})
endif()
