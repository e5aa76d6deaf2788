# Instruments our own code. Debian's libLLVM and libMLIR stay as they are.

set(TILE_SANITIZE "" CACHE STRING
  "address (with UBSan and libFuzzer's coverage), thread, or empty")

if(TILE_SANITIZE STREQUAL "address")
  # The check of function types reads before a function's entry, where code from
  # the JIT may have no page. Tracing comparisons would put a call in every loop of
  # the simulator; the fuzzers' own mutators supply the numbers instead.
  set(flags -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=function
    -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp,stack-depth)
  # ASan sees neither an empty optional nor an index within a vector's capacity.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(TILE_SANITIZE STREQUAL "thread")
  set(flags -fsanitize=thread)
elseif(TILE_SANITIZE)
  message(FATAL_ERROR "TILE_SANITIZE is '${TILE_SANITIZE}', not address or thread")
endif()

if(TILE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE -O1)
  add_compile_options(${flags} -gline-tables-only -fno-omit-frame-pointer)
  add_link_options(${flags})
  # A finding must be a signal, or a test that expects exit status 1 would hide it.
  # LLVM's inline allocators poison memory that libLLVM then hands out as it is.
  # LLVM's handler of the abort would wait for a lock that TSan holds.
  # Without TZ, libzip has glibc read the time zone again, under a lock that TSan cannot see.
  set(TILE_SANITIZER_ENVIRONMENT
    ASAN_OPTIONS=abort_on_error=1:allow_user_poisoning=0
    UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1
    TSAN_OPTIONS=abort_on_error=1:halt_on_error=1:handle_abort=2:suppressions=${CMAKE_CURRENT_LIST_DIR}/SuppressedRaces.txt
    TZ=UTC)
endif()

function(tile_find_clang_runtime variable name extension)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER}
    -print-file-name=libclang_rt.${name}-${CMAKE_SYSTEM_PROCESSOR}.${extension}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${variable} ${path} PARENT_SCOPE)
endfunction()

# Python and mlir-opt must preload the runtime to load our libraries, so it is shared.
if(TILE_SANITIZE STREQUAL "address")
  tile_find_clang_runtime(TILE_SANITIZER_RUNTIME asan so)
  cmake_path(GET TILE_SANITIZER_RUNTIME PARENT_PATH folder)
  set(TILE_SANITIZER_LINK_FLAGS
    "-fsanitize=address,undefined -shared-libsan -Wl,-rpath,${folder}")
  add_link_options("SHELL:${TILE_SANITIZER_LINK_FLAGS}")
endif()
