add_executable(idx-lsp-server idx-lsp-server.cpp)
target_link_libraries(idx-lsp-server PRIVATE IdxPipelines)
idx_link_mlir(idx-lsp-server PRIVATE
  MLIRLspServerLib
  MLIRRegisterAllDialects
  MLIRRegisterAllExtensions
  )
idx_install(idx-lsp-server idx-lsp-server)
