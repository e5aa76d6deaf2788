add_tile_library(TileSupport
  SOURCES
  Archive.cpp
  CommandLine.cpp
  DeflatePieces.cpp
  Error.cpp
  Failures.cpp
  File.cpp
  Gzip.cpp
  Json.cpp
  LiteralCode.cpp
  MappedMemory.cpp
  Npy.cpp
  NpzReader.cpp
  NpzWriter.cpp
  OutputGroup.cpp
  Parallel.cpp
  Progress.cpp
  UnfinishedFile.cpp
  Utf8.cpp
  ZipWriter.cpp

  LINK
  nlohmann_json::nlohmann_json

  LINK_PRIVATE
  PkgConfig::Isal
  PkgConfig::LibZip
  ZLIB::ZLIB
)
set_source_files_properties(CommandLine.cpp PROPERTIES
  COMPILE_DEFINITIONS TILE_VERSION="${PROJECT_VERSION}")

add_subdirectory(IR)
add_subdirectory(Page)
