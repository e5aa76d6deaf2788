# `cpack` in the build directory writes one .deb of all that is installed.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tilestack)
set(CPACK_PACKAGE_CONTACT "The Tilestack project")
set(CPACK_PACKAGE_DESCRIPTION
  "The command-line tools, a plugin for mlir-opt-22, and the C and C++ libraries.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# mpirun, for universes on several machines.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
# The plugin's host, and what find_package(Tilestack) needs for C++.
set(tile_suggested
  capnproto clang-22 libboost-graph-dev libcapnp-dev libeigen3-dev libisal-dev
  libmlir-22-dev libopenmpi-dev libssl-dev libzip-dev llvm-22-dev mlir-22-tools
  nlohmann-json3-dev pkg-config zlib1g-dev)
list(JOIN tile_suggested ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
include(CPack)
