# Scatter/Strategies.def is the one list of these.
file(GLOB strategies CONFIGURE_DEPENDS Scatter/Strategies/*.cpp)

add_idx_library(IdxToGPU
  Emit/EmitGather.cpp
  Emit/EmitMap.cpp
  Emit/EmitRowSums.cpp
  Emit/EmitSum.cpp
  Emit/Launch.cpp
  Emit/SlabGather.cpp
  Emit/Sort.cpp
  Emit/SortedGather.cpp
  IdxToGPU.cpp
  Kernel/BlockSort.cpp
  Kernel/Kernel.cpp
  Kernel/Search.cpp
  Kernel/Terms.cpp
  Lower/LowerLibraryCalls.cpp
  Plan/Plan.cpp
  Scatter/BucketLayout.cpp
  Scatter/BucketTiles.cpp
  Scatter/Buckets.cpp
  Scatter/EmitScatter.cpp
  Scatter/ExactSums.cpp
  Scatter/HotCache.cpp
  Scatter/Order.cpp
  Scatter/Pointwise.cpp
  Scatter/Promises.cpp
  Scatter/RankedUpdates.cpp
  Scatter/Record.cpp
  Scatter/Strategy.cpp
  ${strategies}
  Standalone/Standalone.cpp
  Standalone/Streams.cpp

  LINK_LIBS
  IdxKernels

  MLIR_LIBS
  MLIRLLVMCommonConversion
  MLIRArithUtils
  MLIRComplexDialect
  MLIRGPUDialect
  MLIRLinalgDialect
  MLIRMathDialect
  MLIRPass
  MLIRVectorDialect
  )
