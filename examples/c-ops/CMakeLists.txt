# cmake -B build -DCMAKE_PREFIX_PATH=/where/idx/is/installed
cmake_minimum_required(VERSION 3.22)
project(c-ops LANGUAGES C)

find_package(Idx REQUIRED COMPONENTS Compiler)

add_executable(c-ops main.c)
target_link_libraries(c-ops PRIVATE Idx::Compiler)
