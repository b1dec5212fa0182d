set(bridge Bridge.cpp BridgeOperators.cpp)
set(model_headers ${CMAKE_CURRENT_SOURCE_DIR}/Model/include)

add_idx_objects(obj.IdxXpuModel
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
target_include_directories(obj.IdxXpuModel PUBLIC ${model_headers})

add_idx_objects(obj.IdxXpuSimBridge ${bridge})
target_include_directories(obj.IdxXpuSimBridge PRIVATE ${model_headers})
target_compile_definitions(obj.IdxXpuSimBridge PRIVATE IDX_XPU_MODEL
  IDX_XPU_GATHER=gather IDX_XPU_SELECT=select IDX_XPU_SELECT_GRAD=select_grad)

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
