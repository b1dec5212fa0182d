add_idx_library(IdxToXPU
  Broadcasts.cpp
  IdxToXPU.cpp
  Indices.cpp
  Library.cpp
  LowerIndexedOps.cpp
  LowerSelectGrad.cpp
  LowerSliceGrad.cpp
  LowerUpstreamOps.cpp
  Operands.cpp
  Rows.cpp
  Types.cpp

  LINK_LIBS
  IdxConversionCommon

  MLIR_LIBS
  MLIRLinalgDialect
  MLIRPass
  )
