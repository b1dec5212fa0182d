add_idx_library(IdxStablehloToIdx
  Computations.cpp
  Elements.cpp
  Gather.cpp
  Gradients.cpp
  Movements.cpp
  Scatter.cpp
  StablehloToIdx.cpp
  Windows.cpp

  LINK_LIBS
  IdxImportCommon

  MLIR_LIBS
  MLIRArithUtils
  )
