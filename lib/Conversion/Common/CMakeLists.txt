add_idx_library(IdxConversionCommon
  DeviceOps.cpp
  Transients.cpp

  LINK_LIBS
  IdxTransforms

  MLIR_LIBS
  MLIRGPUDialect
  )
