find_program(IDX_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
find_program(IDX_FILECHECK NAMES FileCheck HINTS ${LLVM_TOOLS_BINARY_DIR})
if(NOT IDX_LIT OR NOT IDX_FILECHECK)
  message(STATUS "lit or FileCheck not found: building without check-idx")
  return()
endif()

# Optional: only the tests of .npy files need it.
find_package(Python3 QUIET COMPONENTS Interpreter)

add_executable(idx-capi-test CAPI/capi.c)
add_executable(idx-capi-xpu-test CAPI/xpu.c)
foreach(program idx-capi-test idx-capi-xpu-test)
  target_link_libraries(${program} PRIVATE idx)
  target_compile_options(${program} PRIVATE -Wall -Wextra -Wpedantic)
  set_target_properties(${program} PROPERTIES
    C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    BUILD_RPATH_USE_ORIGIN ON)
endforeach()

add_executable(idx-xpu-model-test
  Xpu/model.cpp Xpu/refusals.cpp Xpu/runtime.cpp Xpu/values.cpp)
target_link_libraries(idx-xpu-model-test PRIVATE IdxXpuModel)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_custom_target(check-idx
  COMMAND ${IDX_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  COMMENT "Running the lit tests"
  USES_TERMINAL)
add_dependencies(check-idx
  idx-opt idx-run idx-capi-test idx-capi-xpu-test idx-xpu-model-test)
