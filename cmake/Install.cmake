# What `cmake --install` writes. docs/embedding.md lists the components.

include(CMakePackageConfigHelpers)
# One layout under every prefix, without the multiarch folder that /usr would get.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libraries go, under the prefix")
include(GNUInstallDirs)

# Appends to `list` the targets of `type` in `directory` and below.
function(tile_find_targets list directory type)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(own_type ${target} TYPE)
    if(own_type STREQUAL type)
      list(APPEND ${list} ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    tile_find_targets(${list} ${child} ${type})
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

tile_find_targets(tile_tools tools EXECUTABLE)
tile_find_targets(tile_libraries lib STATIC_LIBRARY)
add_custom_target(tile-installed)
add_dependencies(tile-installed ${tile_tools} ${tile_libraries} TileC TilePlugin)
foreach(library IN LISTS tile_libraries ITEMS TileC)
  string(REGEX REPLACE "^Tile" "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
endforeach()
list(TRANSFORM tile_libraries REPLACE "^Tile" Tilestack::
  OUTPUT_VARIABLE tile_exported_libraries)
set(tile_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tilestack)

install(TARGETS ${tile_tools} COMPONENT Tools)
install(TARGETS TilePlugin DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT Tools)
install(DIRECTORY docs/ TYPE DOC COMPONENT Tools PATTERN __pycache__ EXCLUDE)

install(TARGETS TileC EXPORT TilestackCTargets COMPONENT C
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS TileCWorker DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT C)
install(DIRECTORY include/tile-c TYPE INCLUDE COMPONENT C)
install(EXPORT TilestackCTargets NAMESPACE Tilestack::
  DESTINATION ${tile_package_dir} COMPONENT C)
configure_package_config_file(cmake/TilestackConfig.cmake.in TilestackConfig.cmake
  INSTALL_DESTINATION ${tile_package_dir})
write_basic_package_version_file(TilestackConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/TilestackConfig.cmake
  ${PROJECT_BINARY_DIR}/TilestackConfigVersion.cmake
  DESTINATION ${tile_package_dir} COMPONENT C)

install(TARGETS ${tile_libraries} EXPORT TilestackCXXTargets COMPONENT CXX
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tile ${TILE_GENERATED_INCLUDE_DIR}/tile
  TYPE INCLUDE COMPONENT CXX PATTERN *.d EXCLUDE)
install(EXPORT TilestackCXXTargets NAMESPACE Tilestack::
  DESTINATION ${tile_package_dir} COMPONENT CXX)
install(FILES cmake/Dependencies.cmake DESTINATION ${tile_package_dir} COMPONENT CXX)

# The contents of the wheel, which can hold no link to a versioned library.
install(DIRECTORY lib/Bindings/Python/tilestack DESTINATION .
  COMPONENT Python EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
install(TARGETS TileC
  LIBRARY DESTINATION tilestack COMPONENT Python EXCLUDE_FROM_ALL NAMELINK_SKIP)
install(TARGETS TileCWorker DESTINATION tilestack COMPONENT Python EXCLUDE_FROM_ALL)
