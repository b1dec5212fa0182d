# Stands for all generated headers.
add_custom_target(IdxIncGen)

# Makes the mlir_tablegen() calls above it part of IdxIncGen.
macro(add_idx_tablegen_target name)
  add_public_tablegen_target(${name})
  add_dependencies(IdxIncGen ${name})
endmacro()

# Links MLIR libraries, or libMLIR.so in their place where there is one: it
# links much faster, and a process must not hold both.
function(idx_link_mlir target scope)
  if(TARGET MLIR)
    target_link_libraries(${target} ${scope} MLIR LLVM)
  else()
    target_link_libraries(${target} ${scope} ${ARGN})
  endif()
endfunction()

# add_idx_library(<name> <source>... [LINK_LIBS <lib>...] [MLIR_LIBS <lib>...])
#
# Adds a static library. Its objects also go into the self-contained library.
function(add_idx_library name)
  cmake_parse_arguments(ARG "" "" "LINK_LIBS;MLIR_LIBS" ${ARGN})
  add_library(obj.${name} OBJECT ${ARG_UNPARSED_ARGUMENTS})
  add_library(${name} STATIC $<TARGET_OBJECTS:obj.${name}>)
  target_link_libraries(${name} PUBLIC ${ARG_LINK_LIBS})
  if(ARG_MLIR_LIBS)
    add_dependencies(obj.${name} IdxIncGen)
    idx_link_mlir(${name} PUBLIC ${ARG_MLIR_LIBS})
  endif()
  set_property(GLOBAL APPEND PROPERTY IDX_OBJECTS $<TARGET_OBJECTS:obj.${name}>)
endfunction()
