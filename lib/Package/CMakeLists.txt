capnp_generate_cpp(schema_source schema_header Package.capnp)
add_library(TilePackageSchema STATIC ${schema_source})
# See Wire.h.
set_target_properties(TilePackageSchema PROPERTIES CXX_STANDARD 17)
target_include_directories(TilePackageSchema SYSTEM PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(TilePackageSchema PUBLIC CapnProto::capnp)

add_tile_library(TilePackage
  SOURCES
  HostBatches.cpp
  Package.cpp
  Pipeline.cpp
  Reader.cpp
  Recipe.cpp
  VerifyCalls.cpp
  Writer.cpp

  LINK
  TileTarget

  LINK_PRIVATE
  TilePackageSchema
)
target_compile_definitions(TilePackage PRIVATE TILE_VERSION="${PROJECT_VERSION}")
