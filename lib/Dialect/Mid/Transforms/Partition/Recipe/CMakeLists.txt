add_tile_library(TileMidRecipes MLIR
  SOURCES
  FromRecipe.cpp
  ToRecipe.cpp

  LINK
  TileMidDialect
  TilePackage
)

add_tile_library(TileMidRecipePasses MLIR
  SOURCES
  EvaluateRecipe.cpp
  FixedValues.cpp
  FoldScales.cpp
  HoistParameters.cpp
  RecipeWriter.cpp

  LINK
  TileMidDialect

  LINK_PRIVATE
  TileHostData
  TileMidFlatTransforms
  TileMidPrecision
  TileMidRecipes
)
