set(CAPNPC_IMPORT_DIRS ${PROJECT_SOURCE_DIR}/lib/Package)
capnp_generate_cpp(schema_source schema_header Profile.capnp)
add_library(TileProfileSchema STATIC ${schema_source})
# See ../Package/Wire.h.
set_target_properties(TileProfileSchema PROPERTIES CXX_STANDARD 17)
target_include_directories(TileProfileSchema SYSTEM PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(TileProfileSchema PUBLIC TilePackageSchema)

add_tile_library(TileProfile
  SOURCES
  CriticalPath.cpp
  JoinCards.cpp
  PageMemory.cpp
  Perfetto.cpp
  Profile.cpp
  ProfilePage.cpp
  Recording.cpp
  Samples.cpp
  Summary.cpp
  Wire.cpp

  LINK
  TilePackage
  TileSimulator

  LINK_PRIVATE
  TilePage
  TileProfileSchema
)
