// DEFINE: %{plan} = idx-opt %s --split-input-file -o /dev/null 2>&1 --convert-idx-to-gpu
// RUN: %{plan}=print-plan | FileCheck %s --implicit-check-not=remark:
// RUN: %{plan}="print-plan scatter-strategy=replicated" \
// RUN:   | FileCheck %s --check-prefix=FORCED --implicit-check-not="strategy = replicated"

// Each shape is far from the planner's thresholds. A strategy that is forced
// applies only to the reductions that it takes.

// CHECK: remark: dest: strategy = replicated,
// CHECK-COUNT-3: remark: dest: strategy = sorted,
// FORCED: remark: dest: strategy = replicated,
!u = memref<1000000x256xf32>
!t = memref<4x256xf32>
!i = memref<1000000xi64>
func.func @few_rows(%u: !u, %ids: !i, %t: !t) {
  idx.scatter_reduce max %u into %t[%ids] : !u into !t[!i]
  idx.scatter_reduce max %u into %t[%ids] exclude_self : !u into !t[!i]
  idx.scatter_reduce mean %u into %t[%ids] : !u into !t[!i]
  idx.scatter_reduce last %u into %t[%ids] : !u into !t[!i]
  return
}

// -----

// CHECK: remark: dest: strategy = staged,
// CHECK: remark: dest: strategy = sorted,
!u = memref<8192x4096xf32>
!t = memref<8192x1024xf32>
!i = memref<4096xi64>
func.func @last_axis(%u: !u, %ids: !i, %t: !t) {
  idx.scatter_reduce mean %u into %t[%ids] axis(1) : !u into !t[!i]
  idx.scatter_reduce last %u into %t[%ids] axis(1) : !u into !t[!i]
  return
}

// -----

// Only plain sums have bins and atomics.
// CHECK: remark: dest: strategy = binned,
// CHECK: remark: dest: strategy = cached,
// CHECK-COUNT-2: remark: dest: strategy = sorted,
!u = memref<32000000xf32>
!t = memref<1000xf32>
!i = memref<32000000xi64>
func.func @histogram(%u: !u, %ids: !i, %t: !t, %counts: memref<1000xi64>) {
  idx.scatter_reduce sum %u into %t[%ids] : !u into !t[!i]
  idx.scatter_reduce sum %ids into %counts[%ids] : !i into memref<1000xi64>[!i]
  idx.scatter_reduce sum %u into %t[%ids] exclude_self : !u into !t[!i]
  idx.scatter_reduce prod %u into %t[%ids] relaxed : !u into !t[!i]
  return
}

// -----

// Counts must be found in one round.
// CHECK: remark: dest: strategy = scan,
// CHECK: remark: dest: strategy = sorted,
// CHECK: remark: dest: strategy = direct,
!u = memref<16384x4xf32>
!t = memref<20000x4xf32>
!i = memref<16384xi64>
func.func @some_indices(%u: !u, %ids: !i, %t: !t) {
  idx.scatter_reduce last %u into %t[%ids] : !u into !t[!i]
  idx.scatter_reduce mean %u into %t[%ids] : !u into !t[!i]
  idx.scatter_reduce mean %u into %t[%ids] unique : !u into !t[!i]
  return
}

// -----

// CHECK: remark: dest: strategy = pairs,
// CHECK: remark: dest: strategy = scan,
!u = memref<16xcomplex<f32>>
!t = memref<32xcomplex<f32>>
!i = memref<16xi64>
func.func @complex(%u: !u, %ids: !i, %t: !t) {
  idx.scatter_reduce prod %u into %t[%ids] : !u into !t[!i]
  idx.scatter_reduce mean %u into %t[%ids] : !u into !t[!i]
  return
}

// -----

// CHECK: remark: dest: strategy = sorted,
// CHECK: remark: arg: strategy = map,
// CHECK: remark: arg: strategy = sorted,
!u = memref<4000000x128xf32>
!t = memref<500000x128xf32>
!i = memref<4000000xi64>
func.func @arg(%u: !u, %ids: !i, %t: !t, %at: memref<500000x128xi64>) {
  idx.scatter_reduce min %u into %t[%ids] arg(%at : memref<500000x128xi64>)
      zero_init exclude_self : !u into !t[!i]
  return
}

// -----

// CHECK: remark: dest: strategy = extreme, {{.*}} scratch = 16000000B
// CHECK-COUNT-2: remark: dest: strategy = sorted,
!u = memref<8000000x8xf32>
!t = memref<500000x8xf32>
!i = memref<8000000xi64>
func.func @narrow_extremes(%u: !u, %ids: !i, %t: !t,
    %wide: memref<8000000x8xf64>, %widest: memref<500000x8xf64>) {
  idx.scatter_reduce max %u into %t[%ids] zero_init exclude_self
      : !u into !t[!i]
  idx.scatter_reduce max %u into %t[%ids] sorted : !u into !t[!i]
  idx.scatter_reduce min %wide into %widest[%ids]
      : memref<8000000x8xf64> into memref<500000x8xf64>[!i]
  return
}

// -----

// CHECK: remark: dest: strategy = sum-pieces, {{.*}} scratch = 0B
// CHECK: remark: dest: strategy = sum-rows,
func.func @sum_to(%short: memref<4096x64xf32>, %long: memref<4096x8192xf32>,
                  %dest: memref<4096x1xf32>) {
  idx.sum_to %short into %dest : memref<4096x64xf32> into memref<4096x1xf32>
  idx.sum_to %long into %dest : memref<4096x8192xf32> into memref<4096x1xf32>
  return
}
