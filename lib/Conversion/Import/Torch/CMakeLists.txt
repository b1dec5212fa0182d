add_idx_library(IdxTorchToIdx
  Extractions.cpp
  Scatter.cpp
  TorchToIdx.cpp
  Unflatten.cpp

  LINK_LIBS
  IdxImportCommon

  MLIR_LIBS
  MLIRArithUtils
  MLIRLinalgTransforms
  )
