set(LLVM_TARGET_DEFINITIONS RTOps.td)
mlir_tablegen(RTDialect.h.inc -gen-dialect-decls)
mlir_tablegen(RTDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(RTOps.h.inc -gen-op-decls)
mlir_tablegen(RTOps.cpp.inc -gen-op-defs)
add_idx_tablegen_target(IdxRTOpsIncGen)

add_idx_library(IdxRTDialect
  FusionOp.cpp
  RT.cpp
  XpuCallOp.cpp

  MLIR_LIBS
  MLIRDestinationStyleOpInterface
  MLIRIR
  MLIRSideEffectInterfaces
  MLIRViewLikeInterface
  )
