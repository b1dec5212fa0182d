add_idx_library(IdxTransforms
  BufferizableOpInterfaceImpl.cpp
  Bufferize.cpp
  Deallocation.cpp
  FoldZeroInit.cpp

  LINK_LIBS
  IdxDialect
  IdxRTDialect

  MLIR_LIBS
  MLIRBufferizationDialect
  MLIRBufferizationToMemRef
  MLIRBufferizationTransforms
  MLIRLinalgDialect
  MLIRPass
  MLIRTransforms
  )
