add_idx_library(IdxTransforms
  BufferizableOpInterfaceImpl.cpp
  Bufferize.cpp
  Deallocation.cpp
  FoldZeroInit.cpp
  Fusable.cpp
  Fuse.cpp

  LINK_LIBS
  IdxDialect
  IdxRTDialect

  MLIR_LIBS
  MLIRBufferizationDialect
  MLIRBufferizationToMemRef
  MLIRBufferizationTransforms
  MLIRControlFlowDialect
  MLIRLinalgDialect
  MLIRMathDialect
  MLIRPass
  MLIRTensorUtils
  MLIRTransforms
  )
