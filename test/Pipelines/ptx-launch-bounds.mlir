// A kernel asks for no more resident threads than its chip has.

// DEFINE: %{ptx} = idx-run %s --target=cuda --print-ptx
// RUN: %{ptx} --options=chip=sm_75 | FileCheck %s -DBLOCKS=2
// RUN: %{ptx} --options=chip=sm_86 | FileCheck %s -DBLOCKS=3
// RUN: %{ptx} --options=chip=sm_90 | FileCheck %s -DBLOCKS=4
// RUN: %{ptx} --options=chip=sm_120 | FileCheck %s -DBLOCKS=3

// CHECK: .entry scatter_add_staged
// CHECK: .maxntid 512
// CHECK-NEXT: .minnctapersm [[BLOCKS]]
func.func @main(%updates: memref<4096x4096xf32>, %ids: memref<4096xi32>,
                %dest: memref<4096x100xf32>) {
  idx.scatter_add %updates into %dest[%ids] axis(1)
      : memref<4096x4096xf32> into memref<4096x100xf32>[memref<4096xi32>]
  return
}
