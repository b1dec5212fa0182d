// RUN: not idx-run %s 2>&1 | FileCheck %s

func.func @main(%values: memref<4xf32>, %padding: f32, %first: index) {
  // CHECK: [[@LINE+1]]:11: error: 'vector.transfer_read' op has no lowering for the target 'cpu'
  %read = vector.transfer_read %values[%first], %padding : memref<4xf32>, vector<2xf32>
  vector.store %read, %values[%first] : memref<4xf32>, vector<2xf32>
  return
}
