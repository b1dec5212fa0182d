# cmake -B build -DCMAKE_PREFIX_PATH=/where/idx/is/installed
cmake_minimum_required(VERSION 3.22)
project(tiny-compiler LANGUAGES C CXX)

find_package(Idx REQUIRED COMPONENTS Pipelines Runtime)

add_executable(tiny-compiler main.cpp)
target_link_libraries(tiny-compiler
  PRIVATE Idx::Pipelines Idx::Runtime MLIRExecutionEngine)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(tiny-compiler PRIVATE -fno-rtti)
endif()
