// RUN: idx-run %examples/gather.mlir --target=cuda-sim --compare | FileCheck %s
// RUN: idx-run %examples/scatter_add.mlir --target=cuda-sim --compare | FileCheck %s
// RUN: idx-run %examples/index_put_grad.mlir --target=cuda-sim --compare | FileCheck %s
// RUN: idx-run %examples/strided_slice_grad.mlir --target=cuda-sim --compare | FileCheck %s
// RUN: idx-run %examples/select_grad.mlir --target=cuda-sim --compare | FileCheck %s
// CHECK: cuda-sim matches reference

// In f16, 2048 + 1 is 2048. So atomics lose the updates that the reference sums first.
// DEFINE: %{lossy} = idx-run %s --target=cuda-sim --options=scatter-strategy=atomic --compare
// RUN: rm -f %t.npy
// RUN: not %{lossy} --output=%t.npy 2>&1 | FileCheck %s --check-prefix=DIFFERS
// RUN: not test -e %t.npy
// DIFFERS: error: output #0 differs from the reference's: at flat position 0 it has 2048, not 2148

// RUN: %{lossy} --tolerance=0.05 | FileCheck %s
// RUN: not %{lossy} --tolerance=0.04 2>&1 | FileCheck %s --check-prefix=DIFFERS
func.func @main() -> tensor<1xf16> {
  %ones = arith.constant dense<1.0> : tensor<100xf16>
  %ids = arith.constant dense<0> : tensor<100xi64>
  %dest = arith.constant dense<2048.0> : tensor<1xf16>
  %0 = idx.scatter_add %ones into %dest[%ids] relaxed
      : tensor<100xf16> into tensor<1xf16>[tensor<100xi64>]
  return %0 : tensor<1xf16>
}
