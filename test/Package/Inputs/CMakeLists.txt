# Users of single libraries, with MLIR's static libraries or with libMLIR.so.
cmake_minimum_required(VERSION 3.22)
project(users LANGUAGES C CXX)

find_package(Idx 0.1 REQUIRED COMPONENTS Dialect CAPIDialect)

add_executable(dialect-only dialect-only.cpp)
target_link_libraries(dialect-only PRIVATE Idx::Dialect)

add_executable(registration registration.c)
target_link_libraries(registration PRIVATE Idx::CAPIDialect)
set_target_properties(registration PROPERTIES LINKER_LANGUAGE CXX)
