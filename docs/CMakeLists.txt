# Generates the reference pages. `tools/dev docs` copies them here, and a test
# checks that the copies are current.
function(idx_generate_doc source action output)
  set(LLVM_TARGET_DEFINITIONS ${PROJECT_SOURCE_DIR}/include/idx/${source})
  tablegen(MLIR ${output} ${action} ${ARGN})
endfunction()

# add_idx_page(<file> <title> <generated part>...)
function(add_idx_page page title)
  add_custom_command(OUTPUT reference/${page}
    COMMAND ${CMAKE_COMMAND} -Dpage=reference/${page} -Dtitle=${title}
            "-Dparts=${ARGN}" -P ${PROJECT_SOURCE_DIR}/cmake/JoinDocs.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/JoinDocs.cmake
    VERBATIM)
endfunction()

idx_generate_doc(Dialect/IR/IdxOps.td -gen-dialect-doc dialect.md)
idx_generate_doc(Dialect/IR/IdxInterfaces.td -gen-op-interface-docs interfaces.md)
idx_generate_doc(Dialect/Transforms/Passes.td -gen-pass-doc transforms.md)
idx_generate_doc(Conversion/Passes.td -gen-pass-doc conversions.md)

add_idx_page(ops.md "Op reference" dialect.md interfaces.md)
add_idx_page(passes.md "Pass reference" transforms.md conversions.md)
add_custom_target(idx-docs ALL DEPENDS reference/ops.md reference/passes.md)
