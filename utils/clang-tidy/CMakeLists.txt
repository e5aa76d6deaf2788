# utils/lint builds this, and clang-tidy supplies its symbols.
add_library(TileTidy MODULE EXCLUDE_FROM_ALL SkipSystemHeaders.cpp)
set_target_properties(TileTidy PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
