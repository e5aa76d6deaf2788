add_tile_library(TileOPHPipelines MLIR SOURCES OPHPipelines.cpp LINK TileOPHToLoops)
