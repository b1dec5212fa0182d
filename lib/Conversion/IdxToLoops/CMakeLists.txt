add_idx_library(IdxToLoops
  Elements.cpp
  IdxToLoops.cpp
  Indexer.cpp
  Promises.cpp
  Sources.cpp

  LINK_LIBS
  IdxConversionCommon

  MLIR_LIBS
  MLIRComplexDialect
  MLIRLinalgDialect
  MLIRPass
  )
