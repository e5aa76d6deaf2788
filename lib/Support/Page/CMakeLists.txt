set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB web_sources CONFIGURE_DEPENDS ${web}/*/*.html ${web}/*/*.css ${web}/*/*.js)
add_custom_command(OUTPUT Sources.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${web} "-DFILES=${web_sources}" -DOUTPUT=Sources.inc
    -P ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
  DEPENDS ${web_sources} ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
  VERBATIM)

add_tile_library(TilePage
  SOURCES
  Page.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Sources.inc

  LINK
  TileSupport
)
target_include_directories(TilePage PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(tile-page-sources DEPENDS Sources.inc)
add_dependencies(tile-headers tile-page-sources)
add_dependencies(TilePage tile-page-sources)
