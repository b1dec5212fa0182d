add_idx_library(IdxConversionCommon
  Arithmetic.cpp
  ControlFlow.cpp
  DeviceOps.cpp
  Diagnostics.cpp
  Shapes.cpp
  Transients.cpp

  LINK_LIBS
  IdxDialect
  IdxRTDialect
  IdxTransforms

  MLIR_LIBS
  MLIRArithDialect
  MLIRGPUDialect
  MLIRLinalgDialect
  MLIRMemRefDialect
  MLIRSCFDialect
  )
