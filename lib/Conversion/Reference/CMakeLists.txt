add_idx_library(IdxReference
  ElementSources.cpp
  Elements.cpp
  Indexer.cpp
  Positions.cpp

  LINK_LIBS
  IdxConversionCommon

  MLIR_LIBS
  MLIRComplexDialect
  MLIRLinalgDialect
  )
