add_tile_library(TileSupport
  SOURCES
  CommandLine.cpp
  Error.cpp
  File.cpp
  Gzip.cpp
  Npy.cpp
  NpzReader.cpp
  NpzWriter.cpp
  Progress.cpp

  LINK_PRIVATE
  PkgConfig::Isal
  PkgConfig::LibZip
  ZLIB::ZLIB
)
