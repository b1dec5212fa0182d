include(GNUInstallDirs)

# Stands for all generated headers.
add_custom_target(IdxIncGen)

# Makes the mlir_tablegen() calls above it part of IdxIncGen.
macro(add_idx_tablegen_target name)
  add_public_tablegen_target(${name})
  add_dependencies(IdxIncGen ${name})
endmacro()

# Links MLIR libraries, or libMLIR.so in their place where there is one: it
# links much faster, and a process must not hold both. A user of the installed
# package chooses anew; see IdxConfig.cmake.in.
function(idx_link_mlir target scope)
  set(here ${ARGN})
  if(TARGET MLIR)
    set(here MLIR LLVM)
  endif()
  list(TRANSFORM here REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
  set(shared $<TARGET_EXISTS:Idx::SharedMLIR>)
  list(TRANSFORM ARGN REPLACE ".+"
    "$<INSTALL_INTERFACE:$<IF:${shared},Idx::SharedMLIR,\\0>>"
    OUTPUT_VARIABLE installed)
  target_link_libraries(${target} ${scope} ${here} ${installed})
endfunction()

# Makes a shared library export only what the version script `map` names.
function(idx_export_only target map)
  get_filename_component(map ${map} ABSOLUTE)
  target_link_options(${target} PRIVATE
    -Wl,--version-script=${map},--gc-sections,--as-needed,--no-undefined
    $<$<CONFIG:Release>:-Wl,--strip-all>)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX LINK_DEPENDS ${map})
endfunction()

# idx_install(<target> <name> [WITHOUT_MLIR])
#
# Installs a target, which find_package(Idx) then gives as Idx::<name>.
function(idx_install target name)
  set(export IdxTargets)
  if("WITHOUT_MLIR" IN_LIST ARGN)
    set(export IdxStandaloneTargets)
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    file(RELATIVE_PATH libraries
      ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
    add_executable(Idx::${name} ALIAS ${target})
  else()
    add_library(Idx::${name} ALIAS ${target})
    target_include_directories(${target}
      INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endif()
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} EXPORT ${export}
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

# add_idx_objects(<name> <source>...)
#
# Compiles sources that go into the self-contained library.
function(add_idx_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_property(GLOBAL APPEND PROPERTY IDX_OBJECTS $<TARGET_OBJECTS:${name}>)
endfunction()

# Like add_idx_objects, for sources that use MLIR.
function(add_idx_mlir_objects name)
  add_idx_objects(${name} ${ARGN})
  add_dependencies(${name} IdxIncGen)
  target_precompile_headers(${name} REUSE_FROM IdxPrecompiled)
endfunction()

# add_idx_library(Idx<name> <source>... [LINK_LIBS <lib>...] MLIR_LIBS <lib>...)
#
# Adds a static library of the compiler, which is installed as Idx::<name>.
function(add_idx_library name)
  cmake_parse_arguments(ARG "" "" "LINK_LIBS;MLIR_LIBS" ${ARGN})
  add_idx_mlir_objects(obj.${name} ${ARG_UNPARSED_ARGUMENTS})
  add_library(${name} STATIC $<TARGET_OBJECTS:obj.${name}>)
  target_link_libraries(${name} PUBLIC ${ARG_LINK_LIBS})
  idx_link_mlir(${name} PUBLIC ${ARG_MLIR_LIBS})
  string(REGEX REPLACE "^Idx" "" exported ${name})
  idx_install(${name} ${exported})
endfunction()
