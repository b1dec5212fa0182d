// DEFINE: %{plan} = idx-opt %s 2>&1 --convert-idx-to-gpu
// RUN: %{plan}="print-plan chip=sm_75" | FileCheck %s --check-prefixes=ALL,SM75
// RUN: %{plan}="print-plan chip=sm_86" | FileCheck %s --check-prefixes=ALL,SM86
// RUN: %{plan}="print-plan chip=sm_90" | FileCheck %s --check-prefixes=ALL,SM90
// RUN: %{plan}="print-plan chip=sm_120" | FileCheck %s --check-prefixes=ALL,SM120

// A seventh of an H100.
// RUN: %{plan}="print-plan chip=sm_90 multiprocessors=16" | FileCheck %s --check-prefixes=ALL,SLICE

// RUN: not %{plan}=chip=sm_70 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: chip must be one of sm_75, {{.*}}, but is 'sm_70'

// The grid is the power of two below 16 waves. A wave has 40 x 2, 72 x 3,
// 132 x 4, 170 x 3 and 16 x 4 of these blocks.
// ALL:        strategy = binned,
// SM75-SAME:  launch = 1024 blocks x 512 threads
// SM86-SAME:  launch = 2048 blocks x 512 threads
// SM90-SAME:  launch = 8192 blocks x 512 threads
// SM120-SAME: launch = 4096 blocks x 512 threads
// SLICE-SAME: launch = 1024 blocks x 512 threads
func.func @histogram(%updates: memref<32000000xf32>,
    %ids: memref<32000000xi64>, %dest: memref<1000xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<32000000xf32> into memref<1000xf32>[memref<32000000xi64>]
  return
}

// Likewise, for waves of 40 x 4, 72 x 6, 132 x 8, 170 x 6 and 16 x 8.
// ALL:        strategy = sorted,
// SM75-SAME:  launch = 2048 blocks x 256 threads
// SM86-SAME:  launch = 4096 blocks x 256 threads
// SM90-SAME:  launch = 16384 blocks x 256 threads
// SM120-SAME: launch = 8192 blocks x 256 threads
// SLICE-SAME: launch = 2048 blocks x 256 threads
func.func @mostly_empty_rows(%updates: memref<65536x1024xf32>,
    %ids: memref<65536xi64>, %dest: memref<500000x1024xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<65536x1024xf32> into memref<500000x1024xf32>[memref<65536xi64>]
  return
}

// Vectors would leave only a large GPU short of threads for these 32,000 sums.
// ALL:        strategy = sorted,
// SM75-SAME:  vectorize = [16B/i32, 8B/i32, 4B/i32], launch = 32 blocks
// SM86-SAME:  vectorize = [16B/i32, 8B/i32, 4B/i32], launch = 32 blocks
// SM90-SAME:  vectorize = [4B/i32], launch = 125 blocks
// SM120-SAME: vectorize = [4B/i32], launch = 125 blocks
// SLICE-SAME: vectorize = [16B/i32, 8B/i32, 4B/i32], launch = 32 blocks
func.func @few_rows(%updates: memref<100000x64xf32>,
    %ids: memref<100000xi64>, %dest: memref<500x64xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<100000x64xf32> into memref<500x64xf32>[memref<100000xi64>]
  return
}

// Only a sum without a fixed order may change its strategy with the chip.
// SM75:  strategy = sorted,
// SM86:  strategy = sorted,
// SM90:  strategy = atomic,
// SM120: strategy = atomic,
// SLICE: strategy = atomic,
func.func @relaxed_bf16(%updates: memref<20000x128xbf16>,
    %ids: memref<20000xi64>, %dest: memref<400000x128xbf16>) {
  idx.scatter_add %updates into %dest[%ids] relaxed
      : memref<20000x128xbf16> into memref<400000x128xbf16>[memref<20000xi64>]
  return
}

// ALL: strategy = staged,
func.func @last_axis(%updates: memref<8192x4096xf32>,
    %ids: memref<4096xi64>, %dest: memref<8192x1024xf32>) {
  idx.scatter_add %updates into %dest[%ids] axis(1)
      : memref<8192x4096xf32> into memref<8192x1024xf32>[memref<4096xi64>]
  return
}

// The kernels are those of the plans.
// SM75:  gpu.func @scatter_add_owners_x4_i32_1(
// SM90:  gpu.func @scatter_add_few_owners_x1_i32(
// ALL:        gpu.func @scatter_add_staged_x4_i32(
// SM75-SAME:  nvvm.minctasm = 2
// SM86-SAME:  nvvm.minctasm = 3
// SM90-SAME:  nvvm.minctasm = 4
// SM120-SAME: nvvm.minctasm = 3
