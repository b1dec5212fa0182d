set(LLVM_TARGET_DEFINITIONS IdxBase.td)
mlir_tablegen(IdxDialect.h.inc -gen-dialect-decls)
mlir_tablegen(IdxDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(IdxEnums.h.inc -gen-enum-decls)
mlir_tablegen(IdxEnums.cpp.inc -gen-enum-defs)
mlir_tablegen(IdxAttrs.h.inc -gen-attrdef-decls)
mlir_tablegen(IdxAttrs.cpp.inc -gen-attrdef-defs)

set(LLVM_TARGET_DEFINITIONS IdxInterfaces.td)
mlir_tablegen(IdxInterfaces.h.inc -gen-op-interface-decls)
mlir_tablegen(IdxInterfaces.cpp.inc -gen-op-interface-defs)

set(LLVM_TARGET_DEFINITIONS IdxOps.td)
mlir_tablegen(IdxOps.h.inc -gen-op-decls)
mlir_tablegen(IdxOps.cpp.inc -gen-op-defs)

add_idx_tablegen_target(IdxOpsIncGen)
