# Sets IDX_HAVE_CUDA, and enables the CUDA language if so. The Toolkit is
# optional: only the runtime of the cuda target needs it.
set(IDX_HAVE_CUDA OFF)
if(NOT IDX_ENABLE_CUDA)
  return()
endif()

find_package(CUDAToolkit 13.0 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "CUDA Toolkit 13 not found: building without the cuda target")
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
# These are for CUB's kernels. Machine code serves a whole major version, and the
# driver compiles the PTX for any other chip from sm_90 on.
if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 100-real 120-real)
endif()
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)
set(IDX_HAVE_CUDA ON)
