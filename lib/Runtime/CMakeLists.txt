# It uses neither MLIR nor generated code. With the latter's paths in nvcc's
# flags, ccache could not share CUB's kernels between checkouts.
set_directory_properties(PROPERTIES INCLUDE_DIRECTORIES
  "${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/lib")

add_idx_objects(obj.IdxRuntime
  CAPI.cpp
  Calls.cpp
  Core/Arguments.cpp
  Core/BFloat.cpp
  Core/Context.cpp
  Core/ElementTypes.cpp
  Core/HostDevice.cpp
  Core/Invocation.cpp
  Core/Overlap.cpp
  Cpu/CpuDevice.cpp
  Cpu/Threads.cpp
  Sim/Fiber.cpp
  Sim/SimDevice.cpp
  Sim/Simulator.cpp
  Targets.cpp
  Xpu/LoadModel.cpp
  Xpu/XpuCalls.cpp
  )
add_library(IdxRuntimeDependencies INTERFACE)
target_link_libraries(IdxRuntimeDependencies
  INTERFACE Threads::Threads ${CMAKE_DL_LIBS} ${IDX_XPU_LIBRARIES})
if(IDX_HAVE_CUDA)
  target_sources(obj.IdxRuntime PRIVATE
    Cuda/CudaDevice.cpp Cuda/CudaPrimitives.cu Cuda/CudaSort.cu Cuda/Gpu.cpp
    Cuda/Libraries.cpp)
  target_include_directories(obj.IdxRuntime SYSTEM
    PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # The static runtime loads the driver only when it is first called.
  target_link_libraries(IdxRuntimeDependencies INTERFACE CUDA::cudart_static)
else()
  target_sources(obj.IdxRuntime PRIVATE Cuda/NoCudaDevice.cpp)
endif()
add_subdirectory(Xpu)

# libidx-runtime: all that compiled code needs.
add_library(idx-runtime SHARED)
target_link_libraries(idx-runtime PRIVATE
  obj.IdxRuntime obj.IdxXpuBridge IdxRuntimeDependencies)
idx_export_only(idx-runtime Exports.map)
idx_install(idx-runtime Runtime WITHOUT_MLIR)
