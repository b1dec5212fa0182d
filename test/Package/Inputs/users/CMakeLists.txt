# Users of single libraries, with MLIR's static libraries or with libMLIR.so.
find_package(Idx REQUIRED COMPONENTS Dialect Transforms CAPIDialect)

add_executable(dialect-only dialect-only.cpp)
target_link_libraries(dialect-only PRIVATE Idx::Dialect)

add_executable(bufferize bufferize.cpp)
target_link_libraries(bufferize PRIVATE Idx::Transforms)

add_executable(patterns patterns.cpp)
target_link_libraries(patterns PRIVATE Idx::Pipelines)

add_executable(registration registration.c)
target_link_libraries(registration PRIVATE Idx::CAPIDialect)
set_target_properties(registration PROPERTIES LINKER_LANGUAGE CXX)
