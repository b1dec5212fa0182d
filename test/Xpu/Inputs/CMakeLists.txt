# Compiles the bridge against the SDK in IDX_XPU_SDK, as idx's own build does.
cmake_minimum_required(VERSION 3.22)
project(bridge CXX)
set(CMAKE_CXX_STANDARD 17)

set(idx ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
include(${idx}/cmake/FindIdxXpu.cmake)
message(STATUS "Names: ${IDX_XPU_DEFINITIONS}")

add_library(bridge OBJECT ${idx}/lib/Runtime/Xpu/BridgeOperators.cpp)
target_include_directories(bridge
  PRIVATE ${IDX_XPU_INCLUDE_DIRS} ${idx}/include ${idx}/lib)
target_compile_definitions(bridge PRIVATE ${IDX_XPU_DEFINITIONS})
