add_idx_library(IdxUtils
  Arithmetic.cpp
  Arrays.cpp
  ControlFlow.cpp
  Diagnostics.cpp
  Scalars.cpp
  Shapes.cpp

  LINK_LIBS
  IdxDialect
  IdxRTDialect

  MLIR_LIBS
  MLIRComplexDialect
  MLIRLinalgDialect
  MLIRMemRefDialect
  MLIRSCFDialect
  )
