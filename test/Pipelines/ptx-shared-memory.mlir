// RUN: idx-run %s --target=cuda --options="chip=sm_90 scatter-strategy=staged" --print-ptx \
// RUN:   | FileCheck %s --implicit-check-not=".shared .align"

// Any static shared memory would count against what a launch may ask for.
// CHECK: .extern .shared .align {{.*}}[];
// CHECK: st.shared
// CHECK: bar{{.*}}.sync
// CHECK: ld.shared
func.func @main(%updates: memref<64x4096xf32>, %ids: memref<4096xi32>,
                %dest: memref<64x100xf32>) {
  idx.scatter_add %updates into %dest[%ids] axis(1)
      : memref<64x4096xf32> into memref<64x100xf32>[memref<4096xi32>]
  return
}
