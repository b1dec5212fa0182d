add_idx_library(IdxDialect
  Addressing.cpp
  IdxDialect.cpp
  IdxOps.cpp
  SliceSyntax.cpp
  Verifiers.cpp

  MLIR_LIBS
  MLIRDestinationStyleOpInterface
  MLIRDialectUtils
  MLIRInferTypeOpInterface
  MLIRIR
  MLIRSideEffectInterfaces
  MLIRViewLikeInterface
  )
