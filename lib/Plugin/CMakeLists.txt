# A plugin must share its host's copy of MLIR.
if(NOT TARGET MLIR)
  message(STATUS "MLIR has no libMLIR.so: building without IdxPlugin.so")
  return()
endif()

add_library(IdxPlugin MODULE Plugin.cpp)
target_compile_definitions(IdxPlugin PRIVATE IDX_VERSION="${PROJECT_VERSION}")
target_link_libraries(IdxPlugin PRIVATE IdxPipelines)
target_link_options(IdxPlugin PRIVATE -Wl,--gc-sections,--no-undefined)
set_target_properties(IdxPlugin PROPERTIES PREFIX "")
idx_install(IdxPlugin Plugin)
