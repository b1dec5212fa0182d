add_idx_library(IdxToGPU
  Addressing.cpp
  Description.cpp
  EmitMap.cpp
  EmitScatter.cpp
  EmitSum.cpp
  IdxToGPU.cpp
  Kernel.cpp
  Launch.cpp
  LowerIdxOps.cpp
  LowerUpstreamOps.cpp
  Masks.cpp
  Plan.cpp
  Readers.cpp
  SliceReader.cpp
  Space.cpp

  LINK_LIBS
  IdxConversionCommon

  MLIR_LIBS
  MLIRComplexDialect
  MLIRGPUDialect
  MLIRLinalgDialect
  MLIRMathDialect
  MLIRPass
  MLIRVectorDialect
  )
