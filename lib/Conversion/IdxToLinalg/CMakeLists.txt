add_idx_library(IdxToLinalg
  IdxToLinalg.cpp
  Structured.cpp

  LINK_LIBS
  IdxToLoops

  MLIR_LIBS
  MLIRLinalgDialect
  MLIRPass
  )
