add_executable(idx-opt idx-opt.cpp)
target_link_libraries(idx-opt PRIVATE
  IdxPipelines obj.IdxOutputFiles obj.IdxSupport)
idx_link_mlir(idx-opt PRIVATE
  MLIROptLib
  MLIRRegisterAllDialects
  MLIRRegisterAllExtensions
  MLIRRegisterAllPasses
  )
idx_install(idx-opt idx-opt)
