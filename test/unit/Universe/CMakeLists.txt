add_tile_unit_test(UniverseTests SOURCES UniverseTest.cpp LINK TileUniverse)
