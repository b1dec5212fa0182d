add_idx_library(IdxHostToLLVM
  HalfBits.cpp
  HostToLLVM.cpp
  LowerSCF.cpp
  RuntimeCalls.cpp
  RuntimePatterns.cpp

  LINK_LIBS
  IdxConversionCommon

  MLIR_LIBS
  MLIRArithToLLVM
  MLIRComplexToLLVM
  MLIRControlFlowToLLVM
  MLIRFuncToLLVM
  MLIRGPUDialect
  MLIRIndexToLLVM
  MLIRMathToLibm
  MLIRMathToLLVM
  MLIRMemRefToLLVM
  MLIRPass
  MLIRSCFToControlFlow
  MLIRUBToLLVM
  MLIRVectorToLLVM
  )
