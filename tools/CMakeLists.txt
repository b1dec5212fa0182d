add_subdirectory(idx-opt)
add_subdirectory(idx-run)
