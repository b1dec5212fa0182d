// RUN: idx-opt %s --convert-idx-to-gpu 2>&1 | FileCheck %s --check-prefix=QUIET
// QUIET-NOT: remark

// DEFINE: %{plan} = idx-opt %s -o /dev/null 2>&1 --convert-idx-to-gpu
// RUN: %{plan}="print-plan max-vector-bytes=8" | FileCheck %s --check-prefix=NARROW
// NARROW: vectorize = [8B/i32, 4B/i32]

// An access is never narrower than an element.
// RUN: %{plan}="print-plan max-vector-bytes=1" | FileCheck %s --check-prefix=SCALAR
// SCALAR: vectorize = [4B/i32]

// RUN: %{plan}="print-plan index-bits=64" | FileCheck %s --check-prefix=WIDE
// WIDE: vectorize = [16B/i64, 8B/i64, 4B/i64]

// RUN: %{plan}="print-plan max-blocks=3" | FileCheck %s --check-prefix=GRID
// GRID: launch = 3 blocks

// RUN: not %{plan}=scatter-strategy=fast | FileCheck %s --check-prefix=STRATEGY
// STRATEGY: error: scatter-strategy must be one of auto, {{.*}}, but is 'fast'

// RUN: not %{plan}=max-vector-bytes=0 | FileCheck %s --check-prefix=BYTES -DN=0
// RUN: not %{plan}=max-vector-bytes=12 | FileCheck %s --check-prefix=BYTES -DN=12
// RUN: not %{plan}=max-vector-bytes=32 | FileCheck %s --check-prefix=BYTES -DN=32
// BYTES: error: max-vector-bytes must be 1, 2, 4, 8 or 16, but is [[N]]

// RUN: not %{plan}=index-bits=16 | FileCheck %s --check-prefix=BITS
// BITS: error: index-bits must be 32 or 64, but is 16

// RUN: not %{plan}=max-blocks=0 | FileCheck %s --check-prefix=BLOCKS -DN=0
// RUN: not %{plan}=max-blocks=2147483648 | FileCheck %s --check-prefix=BLOCKS -DN=2147483648
// BLOCKS: error: max-blocks must be between 1 and 2147483647, but is [[N]]

func.func @copy(%a: memref<1048576xf32>, %b: memref<1048576xf32>) {
  memref.copy %a, %b : memref<1048576xf32> to memref<1048576xf32>
  return
}
