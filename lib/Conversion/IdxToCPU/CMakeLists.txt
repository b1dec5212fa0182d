add_idx_library(IdxToCPU
  CpuEmitter.cpp
  Direct.cpp
  IdxToCPU.cpp
  Replicated.cpp
  Scatter.cpp
  Sorted.cpp
  Sums.cpp
  Task.cpp

  LINK_LIBS
  IdxKernels

  MLIR_LIBS
  MLIRFuncDialect
  MLIRPass
  )
