add_idx_library(IdxTensorToIdx
  Gradients.cpp
  Indexing.cpp
  TensorToIdx.cpp

  LINK_LIBS
  IdxTransforms

  MLIR_LIBS
  MLIRPass
  MLIRTosaDialect
  MLIRTransformUtils
  )
