add_tile_library(TileUpgrade MLIR
  SOURCES
  Body.cpp
  CallTranslator.cpp
  CallWriter.cpp
  Copies.cpp
  Elementwise.cpp
  Generic.cpp
  LiftProgram.cpp
  NamedKernel.cpp
  Products.cpp
  Relink.cpp
  RowKernels.cpp
  TileMemory.cpp
  Upgrade.cpp

  LINK
  TilePackage

  LINK_PRIVATE
  TileC600ToPackage
  TileC600Transforms
  TileCodeGen
  TilePackageSchema
)
