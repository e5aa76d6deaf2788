add_tile_library(TileLinalgToMid MLIR
  SOURCES
  Arithmetic.cpp
  CheckSupport.cpp
  Contraction.cpp
  EmitBodies.cpp
  Emitter.cpp
  Fusion.cpp
  Graph.cpp
  Importer.cpp
  ImportLinalg.cpp
  ImportScalars.cpp
  ImportTensors.cpp
  LinalgToMid.cpp
  MatchGelu.cpp
  MatchLayerNorm.cpp
  MatchSoftmax.cpp
  Prepare.cpp
  Product.cpp
  Ranges.cpp
  Recognizer.cpp
  SelectKernels.cpp
  StagedReduction.cpp
  Strides.cpp

  LINK
  TileMidDialect
)
