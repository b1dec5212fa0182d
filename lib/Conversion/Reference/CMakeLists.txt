add_idx_library(IdxReference
  ElementSources.cpp
  Elements.cpp
  Indexer.cpp

  LINK_LIBS
  IdxConversionCommon

  MLIR_LIBS
  MLIRComplexDialect
  MLIRLinalgDialect
  )
