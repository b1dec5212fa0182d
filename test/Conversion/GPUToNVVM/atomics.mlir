// RUN: idx-opt %s --idx-gpu-to-nvvm=chip=sm_90 | FileCheck %s --check-prefixes=CHECK,SM90 \
// RUN:   --implicit-check-not=llvm.atomicrmw --implicit-check-not=llvm.inline_asm
// RUN: idx-opt %s --idx-gpu-to-nvvm=chip=sm_80 | FileCheck %s --check-prefixes=CHECK,SM80 \
// RUN:   --implicit-check-not=llvm.atomicrmw --implicit-check-not=llvm.inline_asm

// SM90: gpu.module @idx_kernels [#nvvm.target<O = 3, chip = "sm_90", features = "+ptx83">]
// SM80: gpu.module @idx_kernels [#nvvm.target<O = 3, chip = "sm_80", features = "+ptx83">]
gpu.module @idx_kernels {
  // CHECK-LABEL: llvm.func @f32(
  // CHECK: llvm.atomicrmw fadd {{.*}} syncscope("device") monotonic : !llvm.ptr<1>, f32
  gpu.func @f32(%x: f32, %base: memref<?xf32>, %i: index) kernel {
    idx_rt.atomic_add %x, %base[%i] : f32, memref<?xf32>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @f32x2(
  // SM90: llvm.inline_asm {{.*}}"red.global.add.v2.f32 [$0], {$1, $2};"
  // SM80-COUNT-2: llvm.atomicrmw fadd {{.*}}, f32
  gpu.func @f32x2(%x: vector<2xf32>, %base: memref<?xf32>, %i: index) kernel {
    idx_rt.atomic_add %x, %base[%i] : vector<2xf32>, memref<?xf32>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @f32x4(
  // SM90: llvm.inline_asm {{.*}}"red.global.add.v4.f32 [$0], {$1, $2, $3, $4};"
  // SM80-COUNT-4: llvm.atomicrmw fadd {{.*}}, f32
  gpu.func @f32x4(%x: vector<4xf32>, %base: memref<?xf32>, %i: index) kernel {
    idx_rt.atomic_add %x, %base[%i] : vector<4xf32>, memref<?xf32>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @f16x2(
  // CHECK: llvm.inline_asm {{.*}}"red.global.add.noftz.f16x2 [$0], $1;"
  gpu.func @f16x2(%x: vector<2xf16>, %base: memref<?xf16>, %i: index) kernel {
    idx_rt.atomic_add %x, %base[%i] : vector<2xf16>, memref<?xf16>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @f16x8(
  // SM90: llvm.inline_asm {{.*}}"red.global.add.noftz.v4.f16x2
  // SM80-COUNT-4: llvm.inline_asm {{.*}}"red.global.add.noftz.f16x2
  gpu.func @f16x8(%x: vector<8xf16>, %base: memref<?xf16>, %i: index) kernel {
    idx_rt.atomic_add %x, %base[%i] : vector<8xf16>, memref<?xf16>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @bf16x8(
  // SM90: llvm.inline_asm {{.*}}"red.global.add.noftz.v4.bf16x2
  // SM80-COUNT-4: llvm.atomicrmw fadd {{.*}}, vector<2xbf16>
  gpu.func @bf16x8(%x: vector<8xbf16>, %base: memref<?xbf16>, %i: index) kernel {
    idx_rt.atomic_add %x, %base[%i] : vector<8xbf16>, memref<?xbf16>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @f64x2(
  // CHECK-COUNT-2: llvm.atomicrmw fadd {{.*}}, f64
  gpu.func @f64x2(%x: vector<2xf64>, %base: memref<?xf64>, %i: index) kernel {
    idx_rt.atomic_add %x, %base[%i] : vector<2xf64>, memref<?xf64>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @i32x4(
  // CHECK-COUNT-4: llvm.atomicrmw add {{.*}}, i32
  gpu.func @i32x4(%x: vector<4xi32>, %base: memref<?xi32>, %i: index) kernel {
    idx_rt.atomic_add %x, %base[%i] : vector<4xi32>, memref<?xi32>
    gpu.return
  }
}
