add_library(IdxCAPIDialect STATIC Dialect.cpp)
add_dependencies(IdxCAPIDialect IdxIncGen)
target_link_libraries(IdxCAPIDialect PUBLIC IdxPipelines)
# libMLIR.so lacks MLIR's C API, whose target would bring in all static libraries.
target_link_libraries(IdxCAPIDialect PUBLIC $<TARGET_FILE:MLIRCAPIIR>)
idx_link_mlir(IdxCAPIDialect PUBLIC MLIRCAPIIR)
idx_install(IdxCAPIDialect CAPIDialect)
