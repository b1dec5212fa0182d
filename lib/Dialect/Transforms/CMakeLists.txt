add_idx_library(IdxTransforms
  BufferizableOpInterfaceImpl.cpp
  Bufferize.cpp
  Deallocation.cpp
  FoldZeroInit.cpp
  Fusable.cpp
  Fuse.cpp
  Loops.cpp
  TileSlices.cpp
  TilingInterfaceImpl.cpp
  Zeros.cpp

  LINK_LIBS
  IdxUtils

  MLIR_LIBS
  MLIRBufferizationDialect
  MLIRBufferizationToMemRef
  MLIRBufferizationTransforms
  MLIRControlFlowDialect
  MLIRLinalgDialect
  MLIRMathDialect
  MLIRPass
  MLIRTensorUtils
  MLIRTilingInterface
  MLIRTransforms
  )
