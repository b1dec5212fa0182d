set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name IdxTransforms)
add_idx_tablegen_target(IdxTransformsPassesIncGen)
