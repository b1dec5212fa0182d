set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name IdxConversion)
add_idx_tablegen_target(IdxConversionPassesIncGen)
