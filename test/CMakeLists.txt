add_subdirectory(Fuzz)

find_program(IDX_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
find_program(IDX_FILECHECK NAMES FileCheck HINTS ${LLVM_TOOLS_BINARY_DIR})
if(NOT IDX_LIT OR NOT IDX_FILECHECK)
  message(STATUS "lit or FileCheck not found: building without check-idx")
  return()
endif()

# Optional: only the tests of .npy files need it.
find_package(Python3 QUIET COMPONENTS Interpreter)

include(IdxAddObject)
idx_add_object(compiled CAPI/Inputs/object.mlir TARGET cpu)

add_executable(idx-capi-test CAPI/capi.c)
add_executable(idx-capi-object-test CAPI/object.c)
add_executable(idx-capi-ops-test CAPI/ops.c)
add_executable(idx-capi-xpu-test CAPI/xpu.c)
target_link_libraries(idx-capi-test PRIVATE idx)
target_link_libraries(idx-capi-object-test PRIVATE compiled)
target_link_libraries(idx-capi-ops-test PRIVATE idx)
target_link_libraries(idx-capi-xpu-test PRIVATE idx idx-xpu-sim)
foreach(program
    idx-capi-test idx-capi-object-test idx-capi-ops-test idx-capi-xpu-test)
  target_compile_options(${program} PRIVATE -Wall -Wextra -Wpedantic)
  set_target_properties(${program} PROPERTIES
    C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    BUILD_RPATH_USE_ORIGIN ON)
endforeach()

add_executable(idx-xpu-model-test
  Xpu/model.cpp Xpu/refusals.cpp Xpu/runtime.cpp Xpu/values.cpp)
target_link_libraries(idx-xpu-model-test PRIVATE obj.IdxXpuModel Threads::Threads)

# The tests build these against the installed package. This target is never
# built: it only gives clang-tidy their flags, and the header that one includes.
set(examples ${PROJECT_SOURCE_DIR}/examples)
idx_add_object(lookup ${examples}/ahead-of-time/lookup.mlir TARGET cpu)
add_library(idx-package-users OBJECT EXCLUDE_FROM_ALL
  ${examples}/ahead-of-time/main.c ${examples}/c-ops/main.c
  ${examples}/compiler/main.cpp
  Package/Inputs/users/bufferize.cpp Package/Inputs/users/dialect-only.cpp
  Package/Inputs/users/registration.c)
target_link_libraries(idx-package-users PRIVATE lookup)

set(IDX_HAVE_PLUGIN OFF)
if(TARGET IdxPlugin)
  set(IDX_HAVE_PLUGIN ON)
endif()
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_custom_target(check-idx
  COMMAND ${IDX_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  COMMENT "Running the lit tests"
  USES_TERMINAL)
add_dependencies(check-idx
  idx-compile idx-docs idx-lsp-server idx-opt idx-run IdxCAPIDialect
  idx-capi-test idx-capi-object-test idx-capi-ops-test idx-capi-xpu-test
  idx-xpu-model-test)
if(IDX_HAVE_PLUGIN)
  add_dependencies(check-idx IdxPlugin)
endif()
