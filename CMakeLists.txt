cmake_minimum_required(VERSION 3.22)
project(idx VERSION 0.1.0 LANGUAGES C CXX)

option(IDX_ENABLE_CUDA "Build the cuda target if the CUDA Toolkit is found" ON)
option(IDX_ENABLE_PYTHON "Build the Python package, into python/ here" OFF)
option(IDX_ENABLE_FUZZERS "Build the fuzzers in test/Fuzz; needs Clang" OFF)
option(IDX_INCLUDE_TESTS "Add the check-idx target" ON)
set(IDX_XPU_SDK "" CACHE STRING
  "The folders of XDNN and the XPU runtime, to build the xpu target")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/FindIdxMlir.cmake)
find_package(Threads REQUIRED)

list(APPEND CMAKE_MODULE_PATH
  ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR} ${PROJECT_SOURCE_DIR}/cmake)
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(AddIdx)
include(FindIdxCuda)
include(FindIdxXpu)

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
# Generated code is not ours to lint.
include_directories(SYSTEM
  ${PROJECT_BINARY_DIR}/include ${PROJECT_BINARY_DIR}/lib)

set(IDX_CXX_FLAGS -Wall -Wextra -Wno-unused-parameter -fno-exceptions
  -ffunction-sections -fdata-sections -fno-semantic-interposition
  -fvisibility-inlines-hidden)
if(NOT LLVM_ENABLE_RTTI)
  list(APPEND IDX_CXX_FLAGS -fno-rtti)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${IDX_CXX_FLAGS}>")

include(PrecompileIdx)

add_subdirectory(include/idx)
add_subdirectory(lib)
add_subdirectory(tools)
include(InstallIdx)
if(IDX_ENABLE_PYTHON)
  add_subdirectory(python)
endif()
if(IDX_INCLUDE_TESTS)
  add_subdirectory(docs)
  add_subdirectory(test)
endif()
