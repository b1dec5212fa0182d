add_idx_library(IdxGPUToNVVM
  GPUToNVVM.cpp

  LINK_LIBS
  IdxConversionCommon

  MLIR_LIBS
  MLIRArithToLLVM
  MLIRArithTransforms
  MLIRComplexToLLVM
  MLIRControlFlowToLLVM
  MLIRGPUToNVVMTransforms
  MLIRMathToLLVM
  MLIRMemRefToLLVM
  MLIRPass
  MLIRSCFToControlFlow
  MLIRUBToLLVM
  MLIRVectorToLLVM
  )
