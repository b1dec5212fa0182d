add_executable(idx-run
  HostArray.cpp
  Inputs.cpp
  Npy.cpp
  Runner.cpp
  idx-run.cpp
  )
target_link_libraries(idx-run PRIVATE idx obj.IdxOutputFiles LLVMSupport)
target_link_options(idx-run PRIVATE -Wl,--gc-sections,--as-needed)
set_target_properties(idx-run PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
idx_install(idx-run idx-run WITHOUT_MLIR)
