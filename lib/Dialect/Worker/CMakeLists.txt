add_subdirectory(Transforms/Legalize)
