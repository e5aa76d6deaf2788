# Finds everything that Tilestack links. utils/packages.txt names the Debian
# packages that provide it. The installed CMake package reads this file too.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22)

find_package(Boost REQUIRED)
find_package(CapnProto REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# libzip's own CMake package demands its command-line tools.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LibZip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(Isal REQUIRED IMPORTED_TARGET libisal)
# FindMPI demands the C language, which a project that uses this may lack.
pkg_check_modules(MPI REQUIRED IMPORTED_TARGET mpi-c)
