add_subdirectory(Batch)
add_subdirectory(Cards)
add_subdirectory(Recipe)
