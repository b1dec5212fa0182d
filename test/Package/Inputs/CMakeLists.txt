# The first search, which needs no MLIR, must not spoil a later one that does.
cmake_minimum_required(VERSION 3.22)
project(users LANGUAGES C CXX)

find_package(Idx 0.1 REQUIRED COMPONENTS Runtime ${MORE_COMPONENTS})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(users)
