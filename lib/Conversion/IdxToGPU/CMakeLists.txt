# Scatter/Strategies.def is the one list of these.
file(GLOB strategies CONFIGURE_DEPENDS Scatter/Strategies/*.cpp)

add_idx_library(IdxToGPU
  Describe/Description.cpp
  Describe/Readers.cpp
  Describe/Resolver.cpp
  Describe/SliceReader.cpp
  Emit/EmitGather.cpp
  Emit/EmitMap.cpp
  Emit/EmitSum.cpp
  Emit/Launch.cpp
  Emit/Masks.cpp
  Emit/Scratch.cpp
  Emit/SlabGather.cpp
  Emit/Sort.cpp
  Emit/SortedGather.cpp
  IdxToGPU.cpp
  Kernel/BlockSort.cpp
  Kernel/Kernel.cpp
  Kernel/Math.cpp
  Kernel/Search.cpp
  Kernel/Space.cpp
  Kernel/Terms.cpp
  Lower/LowerIdxOps.cpp
  Lower/LowerIndexPutGrad.cpp
  Lower/LowerUpstreamOps.cpp
  Lower/Sources.cpp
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
  Scatter/ScatterDescription.cpp
  Scatter/Strategy.cpp
  ${strategies}

  LINK_LIBS
  IdxConversionCommon

  MLIR_LIBS
  MLIRArithUtils
  MLIRComplexDialect
  MLIRGPUDialect
  MLIRLinalgDialect
  MLIRMathDialect
  MLIRMathTransforms
  MLIRPass
  MLIRVectorDialect
  )
