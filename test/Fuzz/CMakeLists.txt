function(add_idx_fuzzer name)
  if(IDX_ENABLE_FUZZERS)
    add_executable(${name} ${ARGN})
    target_compile_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    # This is never built: it only gives clang-tidy the flags.
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  endif()
endfunction()

add_idx_fuzzer(idx-ir-fuzzer Mutator.cpp ir-fuzzer.cpp)
target_link_libraries(idx-ir-fuzzer PRIVATE IdxPipelines idx obj.IdxSupport)

set(reader ${PROJECT_SOURCE_DIR}/tools/idx-run)
add_idx_fuzzer(idx-npy-fuzzer
  ${reader}/HostArray.cpp ${reader}/Npy.cpp npy-fuzzer.cpp)
target_link_libraries(idx-npy-fuzzer PRIVATE idx-runtime LLVMSupport)
