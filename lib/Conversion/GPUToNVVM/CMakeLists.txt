add_idx_library(IdxGPUToNVVM
  Chips.cpp
  GPUToNVVM.cpp

  LINK_LIBS
  IdxRTDialect

  MLIR_LIBS
  MLIRArithToLLVM
  MLIRArithTransforms
  MLIRControlFlowToLLVM
  MLIRGPUToNVVMTransforms
  MLIRMathToLLVM
  MLIRMemRefToLLVM
  MLIRPass
  MLIRSCFToControlFlow
  MLIRUBToLLVM
  MLIRVectorToLLVM
  )
