add_idx_library(IdxConversionCommon
  DeviceInfo.cpp
  DeviceOps.cpp
  Transients.cpp

  LINK_LIBS
  IdxTransforms

  MLIR_LIBS
  MLIRGPUDialect
  )
