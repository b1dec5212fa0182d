# Sets IDX_XPU_INCLUDE_DIRS, IDX_XPU_LIBRARIES and IDX_XPU_DEFINITIONS from
# IDX_XPU_SDK. XDNN and the XPU runtime ship apart, so that may name several
# folders.
if(NOT IDX_XPU_SDK)
  return()
endif()

function(idx_find_in_xpu_sdk file list)
  unset(found)
  find_file(found ${file} PATHS ${IDX_XPU_SDK}
    PATH_SUFFIXES include lib lib64 so NO_DEFAULT_PATH NO_CACHE)
  if(NOT found)
    message(FATAL_ERROR "IDX_XPU_SDK must name the folders of XDNN and the XPU "
      "runtime, but ${file} is in no include, lib, lib64 or so folder of: "
      "${IDX_XPU_SDK}")
  endif()
  string(REGEX REPLACE "/xpu/[a-z]+\\.h$" "" found ${found})
  set(${list} ${${list}} ${found} PARENT_SCOPE)
endfunction()

idx_find_in_xpu_sdk(xpu/xdnn.h IDX_XPU_INCLUDE_DIRS)
idx_find_in_xpu_sdk(xpu/runtime.h IDX_XPU_INCLUDE_DIRS)
idx_find_in_xpu_sdk(libxpuapi.so IDX_XPU_LIBRARIES)
idx_find_in_xpu_sdk(libxpurt.so IDX_XPU_LIBRARIES)

# idx_name_xpu_operator(<macro> <arguments> <name>...)
#
# Defines the macro as the first name that this XDNN can call with the arguments.
# A name alone proves nothing: in older versions, `where` lists true elements.
function(idx_name_xpu_operator macro arguments)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/xpu-probe)
  foreach(name ${ARGN})
    file(WRITE ${probe}/probe.cpp "
      #include <xpu/runtime.h>
      #include <xpu/xdnn.h>
      namespace api = baidu::xpu::api;
      int probe(api::Context *context, bool *mask, int64_t *data,
                const std::vector<int64_t> &shape) {
        return api::${name}(context, ${arguments});
      }")
    try_compile(is_declared ${probe} ${probe}/probe.cpp
      CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${IDX_XPU_INCLUDE_DIRS}"
      OUTPUT_VARIABLE log)
    if(is_declared)
      set(IDX_XPU_DEFINITIONS ${IDX_XPU_DEFINITIONS} ${macro}=${name}
        PARENT_SCOPE)
      return()
    endif()
  endforeach()
  list(JOIN ARGN " or " names)
  message(FATAL_ERROR "The XDNN in IDX_XPU_SDK must declare ${names}, but no "
    "call compiles:\n${log}")
endfunction()

idx_name_xpu_operator(IDX_XPU_GATHER "data, data, data, shape, 1, 0"
  paddle_gather gather)
idx_name_xpu_operator(IDX_XPU_SELECT "mask, data, data, data, shape, shape"
  where select)
idx_name_xpu_operator(IDX_XPU_SELECT_GRAD "mask, data, data, data, shape, shape"
  where_grad select_grad)
