add_subdirectory(IR)
add_subdirectory(Transforms/Calibration)
add_subdirectory(Transforms/Model)
add_subdirectory(Transforms/Planning)
