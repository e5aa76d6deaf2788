add_tile_library(TileWorkerDialect MLIR
  SOURCES
  Assembler.cpp
  InstructionOps.cpp
  Instructions.cpp
  InstructionSyntax.cpp
  Status.cpp
  WorkerDialect.cpp
  WorkerOps.cpp

  LINK
  TileIRSupport
  TileISA
  TileTarget
)
# Two hundred generated ops take minutes to optimize, and gain nothing by it.
set_source_files_properties(InstructionOps.cpp PROPERTIES
  COMPILE_OPTIONS "-Xclang;-disable-llvm-passes")
