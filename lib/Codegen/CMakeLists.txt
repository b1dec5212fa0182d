add_idx_library(IdxCodegen
  Arithmetic.cpp
  Arrays.cpp
  Combiner.cpp
  ControlFlow.cpp
  Diagnostics.cpp
  Scalars.cpp
  Segments.cpp
  Shapes.cpp

  LINK_LIBS
  IdxDialect
  IdxRTDialect

  MLIR_LIBS
  MLIRComplexDialect
  MLIRLinalgDialect
  MLIRMemRefDialect
  MLIRSCFDialect
  MLIRVectorDialect
  )
