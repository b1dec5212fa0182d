# Defines IdxPrecompiled, whose precompiled header has the parts of MLIR that most
# sources include. It has none of ours, so that no edit builds it again.
set(precompiled
  <llvm/ADT/StringExtras.h>
  <llvm/ADT/TypeSwitch.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Bufferization/IR/Bufferization.h>
  <mlir/Dialect/Complex/IR/Complex.h>
  <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  )
file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
add_library(IdxPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(IdxPrecompiled PRIVATE ${precompiled})

# A precompiled header holds the path of its build folder, so it cannot be shared
# between checkouts. What is compiled with it can, if ccache goes by a summary of
# it in place of its bytes.
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "(^|/)ccache$")
  set_target_properties(IdxPrecompiled PROPERTIES CXX_COMPILER_LAUNCHER "")
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_PCH_EXTSUM=1 CCACHE_SLOPPINESS=pch_defines,time_macros)
  # CMake would also name the header itself, by a path that ccache leaves absolute.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
  endif()
  foreach(ending gch pch)
    file(CONFIGURE OUTPUT CMakeFiles/IdxPrecompiled.dir/cmake_pch.hxx.${ending}.sum
      CONTENT "${LLVM_PACKAGE_VERSION} ${precompiled}")
  endforeach()
endif()
