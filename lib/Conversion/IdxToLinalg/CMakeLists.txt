add_idx_library(IdxToLinalg
  IdxToLinalg.cpp
  Structured.cpp

  LINK_LIBS
  IdxToLoops
  IdxTransforms

  MLIR_LIBS
  MLIRLinalgDialect
  MLIRPass
  )
