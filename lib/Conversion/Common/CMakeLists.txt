add_idx_library(IdxConversionCommon
  Arithmetic.cpp
  ControlFlow.cpp
  DeviceOps.cpp
  Diagnostics.cpp
  Shapes.cpp

  LINK_LIBS
  IdxDialect
  IdxRTDialect

  MLIR_LIBS
  MLIRArithDialect
  MLIRGPUDialect
  MLIRLinalgDialect
  MLIRMemRefDialect
  MLIRSCFDialect
  )
