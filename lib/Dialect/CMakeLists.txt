# One directory per dialect, holding IR/ and Transforms/.
add_subdirectory(Mid)
add_subdirectory(Exchange)
add_subdirectory(Worker)
add_subdirectory(C600)
add_subdirectory(OPH)
