add_subdirectory(Assertions)
add_subdirectory(Flat)
add_subdirectory(Ordering)
add_subdirectory(State)
