add_idx_library(IdxImportCommon
  Coordinates.cpp
  Domain.cpp
  Foreign.cpp
  Trace.cpp

  LINK_LIBS
  IdxTransforms

  MLIR_LIBS
  MLIRAsmParser
  MLIRPass
  MLIRRewrite
  )
