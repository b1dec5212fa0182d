add_idx_library(IdxTensorToIdx
  Gradients.cpp
  Indexing.cpp
  TensorToIdx.cpp

  LINK_LIBS
  IdxImportCommon

  MLIR_LIBS
  MLIRTosaDialect
  )
