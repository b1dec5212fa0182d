add_subdirectory(Dialect)

add_idx_mlir_objects(obj.IdxCAPI
  Ops.cpp
  Program.cpp
  )

# libidx: the C API with all of MLIR and LLVM that it needs, and nothing else
# exported, so that it can share a process with another LLVM.
get_property(objects GLOBAL PROPERTY IDX_OBJECTS)
add_library(idx SHARED ${objects})

# Linking the MLIR targets by name would bring in libLLVM.so.
get_property(mlir_libraries GLOBAL PROPERTY MLIR_ALL_LIBS)
foreach(library ${mlir_libraries})
  get_target_property(type ${library} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    list(APPEND mlir_archives $<TARGET_FILE:${library}>)
  endif()
endforeach()
llvm_map_components_to_libnames(llvm_archives
  nativecodegen NVPTX OrcJIT Passes IRReader Linker FrontendOpenMP)

target_link_libraries(idx PRIVATE
  -Wl,--start-group ${mlir_archives} -Wl,--end-group ${llvm_archives}
  IdxRuntimeDependencies)
# The build ID keeps the cached code of different builds apart.
target_link_options(idx PRIVATE -Wl,--build-id=sha1)
idx_export_only(idx Exports.map)
idx_install(idx Compiler WITHOUT_MLIR)
