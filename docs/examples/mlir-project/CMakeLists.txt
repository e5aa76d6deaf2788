cmake_minimum_required(VERSION 3.25)
project(Layer LANGUAGES C CXX)

find_package(Tilestack 0.1 REQUIRED)

add_executable(layer layer.cpp)
target_link_libraries(layer PRIVATE Tilestack::C600ToPackage Tilestack::Registration)
