add_tile_library(TileWorkerLegalize MLIR
  SOURCES
  Checks.cpp
  Conversions.cpp
  Division.cpp
  Doubles.cpp
  EmulateFloats.cpp
  Expansions.cpp
  Exponentials.cpp
  Extrema.cpp
  Halves.cpp
  Integers.cpp
  LegalizeArithmetic.cpp
  Powers.cpp
  PromoteHalves.cpp
  Ranges.cpp
  Remainder.cpp
  Simplify.cpp
  SoftFloat.cpp
  SplitIntegers.cpp
  Term.cpp
  Trigonometry.cpp

  LINK_PRIVATE
  TileWorkerDialect
)
