add_idx_library(IdxToLoops
  IdxToLoops.cpp
  PromiseLoops.cpp

  LINK_LIBS
  IdxReference

  MLIR_LIBS
  MLIRLinalgDialect
  MLIRPass
  )
