# One directory of TableGen files per dialect.
add_subdirectory(Mid)
add_subdirectory(Exchange)
add_subdirectory(Worker)
add_subdirectory(C600)
add_subdirectory(OPH)
add_subdirectory(Conversion)
add_subdirectory(Frontend)
