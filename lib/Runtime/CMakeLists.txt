add_subdirectory(Xpu)

set(sources
  ABI.cpp
  CAPI.cpp
  Context.cpp
  HostDevice.cpp
  SimDevice.cpp
  Simulator.cpp
  Xpu/ABI.cpp
  )
set(libraries IdxXpuBridge IdxXpuSimBridge Threads::Threads)
if(IDX_HAVE_CUDA)
  list(APPEND sources CudaDevice.cpp CudaPrimitives.cu)
  # The static runtime loads the driver only when it is first called.
  list(APPEND libraries CUDA::cudart_static)
else()
  list(APPEND sources NoCudaDevice.cpp)
endif()

add_idx_library(IdxRuntime ${sources} LINK_LIBS ${libraries})
# It uses neither MLIR nor generated code. With the latter's paths in nvcc's
# flags, ccache could not share CUB's kernels between checkouts.
set_property(TARGET obj.IdxRuntime PROPERTY INCLUDE_DIRECTORIES
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
if(IDX_HAVE_CUDA)
  target_include_directories(obj.IdxRuntime SYSTEM
    PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
