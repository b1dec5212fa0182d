add_idx_library(IdxToLinalg
  IdxToLinalg.cpp
  Structured.cpp

  LINK_LIBS
  IdxReference
  IdxTransforms

  MLIR_LIBS
  MLIRLinalgDialect
  MLIRPass
  )
