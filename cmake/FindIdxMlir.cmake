# Finds MLIR 22 and what its static libraries need, or says how to get them.
function(idx_report_missing what packages)
  message(FATAL_ERROR "idx needs ${what}. On Debian or Ubuntu:\n"
    "  apt install ${packages}\n" ${ARGN})
endfunction()

find_package(ZLIB QUIET)
find_library(IDX_ZSTD zstd)
if(NOT ZLIB_FOUND OR NOT IDX_ZSTD)
  idx_report_missing("zlib and zstd, with their headers" "zlib1g-dev libzstd-dev")
endif()

find_package(MLIR QUIET CONFIG HINTS /usr/lib/llvm-22)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  set(found "none")
  if(MLIR_FOUND)
    set(found "${LLVM_PACKAGE_VERSION} in ${MLIR_DIR}")
  endif()
  idx_report_missing("LLVM and MLIR 22, but found ${found}"
    "libmlir-22-dev mlir-22-tools llvm-22-dev"
    "Releases that lack them get them from https://apt.llvm.org, which "
    "'tools/dev build' sets up. For another installation, set MLIR_DIR to its "
    "lib/cmake/mlir, as in 'pip install . -C cmake.define.MLIR_DIR=...'.")
endif()
