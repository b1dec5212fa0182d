add_library(obj.IdxOutputFiles OBJECT OutputFiles.cpp)

add_subdirectory(idx-compile)
add_subdirectory(idx-lsp-server)
add_subdirectory(idx-opt)
add_subdirectory(idx-run)
