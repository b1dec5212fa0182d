# cmake -B build -DCMAKE_PREFIX_PATH=/where/idx/is/installed -DLOOKUP_TARGET=cuda
cmake_minimum_required(VERSION 3.22)
project(ahead-of-time LANGUAGES C)

set(LOOKUP_TARGET cpu CACHE STRING "cpu, cuda, cuda-sim, xpu or xpu-sim")

find_package(Idx REQUIRED COMPONENTS Runtime idx-compile)
idx_add_object(lookup lookup.mlir TARGET ${LOOKUP_TARGET})

add_executable(ahead-of-time main.c)
target_link_libraries(ahead-of-time PRIVATE lookup)
