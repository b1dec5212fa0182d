// RUN: idx-run %s | FileCheck %s
// RUN: idx-run %s --target=cuda-sim | FileCheck %s

// CHECK: output #0: 2xf32 = [1, 2]
memref.global "private" constant @table : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]>

func.func @main() -> memref<2xf32> {
  %table = memref.get_global @table : memref<4xf32>
  %view = memref.reinterpret_cast %table to offset: [0], sizes: [2], strides: [1]
      : memref<4xf32> to memref<2xf32>
  return %view : memref<2xf32>
}
