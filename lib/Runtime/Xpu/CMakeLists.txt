set(bridge Bridge.cpp BridgeOperators.cpp)

add_library(obj.IdxXpuModel OBJECT
  Model/Arithmetic.cpp
  Model/Call.cpp
  Model/Contexts.cpp
  Model/Control.cpp
  Model/Halves.cpp
  Model/Indexing.cpp
  Model/Machine.cpp
  Model/Masks.cpp
  Model/Moves.cpp
  Model/Runtime.cpp
  )
target_include_directories(obj.IdxXpuModel PUBLIC Model/include)

# libidx-xpu-sim: the bridge over the model. The runtime loads it for 'xpu-sim'
# alone, so that no other user links it.
add_library(idx-xpu-sim SHARED ${bridge} ../Core/HostDevice.cpp)
target_compile_definitions(idx-xpu-sim PRIVATE IDX_XPU_MODEL
  IDX_XPU_GATHER=gather IDX_XPU_SELECT=select IDX_XPU_SELECT_GRAD=select_grad)
target_link_libraries(idx-xpu-sim PRIVATE obj.IdxXpuModel Threads::Threads)
idx_export_only(idx-xpu-sim Exports.map)
install(TARGETS idx-xpu-sim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

if(IDX_XPU_SDK)
  add_idx_objects(obj.IdxXpuBridge ${bridge})
  target_include_directories(obj.IdxXpuBridge SYSTEM
    PRIVATE ${IDX_XPU_INCLUDE_DIRS})
  target_compile_definitions(obj.IdxXpuBridge PRIVATE ${IDX_XPU_DEFINITIONS})
  # The vendor's headers are free to throw.
  target_compile_options(obj.IdxXpuBridge PRIVATE -fexceptions)
else()
  add_idx_objects(obj.IdxXpuBridge NoSdk.cpp)
endif()
