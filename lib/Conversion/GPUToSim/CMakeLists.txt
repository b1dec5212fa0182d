add_idx_library(IdxGPUToSim
  GPUToSim.cpp

  LINK_LIBS
  IdxConversionCommon

  MLIR_LIBS
  MLIRFuncDialect
  MLIRGPUDialect
  MLIRPass
  MLIRVectorDialect
  )
