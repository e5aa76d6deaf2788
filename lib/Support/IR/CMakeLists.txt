add_tile_library(TileParser MLIR SOURCES Parser.cpp LINK TileSupport)
