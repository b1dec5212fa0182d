# Sets IDX_XPU_INCLUDE_DIRS and IDX_XPU_LIBRARIES from IDX_XPU_SDK. XDNN and the
# XPU runtime ship apart, so that may name several folders.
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
