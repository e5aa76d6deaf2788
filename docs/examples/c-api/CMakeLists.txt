cmake_minimum_required(VERSION 3.25)
project(Product LANGUAGES C)

find_package(Tilestack 0.1 REQUIRED COMPONENTS C)

add_executable(product product.c)
target_link_libraries(product PRIVATE Tilestack::C)
