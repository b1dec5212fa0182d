# idx_add_object(<name> <file.mlir> [TARGET <target>] [OPTIONS <option>...])
#
# Compiles the file ahead of time, into a static library <name>. Whatever links
# that can include "<name>.h", and call the function @f as <name>_f.
function(idx_add_object name source)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" TARGET OPTIONS)
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "idx_add_object takes TARGET and OPTIONS, but got: "
      "${ARG_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT ARG_TARGET)
    set(ARG_TARGET cpu)
  endif()
  list(JOIN ARG_OPTIONS " " options)
  get_filename_component(source ${source} ABSOLUTE)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${stem}.o ${stem}.h
    COMMAND Idx::idx-compile ${source} -o ${stem}.o
            --target=${ARG_TARGET} --options=${options}
    DEPENDS ${source} $<TARGET_FILE:Idx::idx-compile>
    VERBATIM)
  add_library(${name} STATIC ${stem}.o ${stem}.h)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${name} SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} INTERFACE Idx::Runtime m)
endfunction()
