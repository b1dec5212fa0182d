// DEFINE: %{run} = idx-run %s --target=cuda-sim 2>&1

// The inputs are the index of the access and the number of threads.
// RUN: %{run} --function=load --input=4 --input=1 | FileCheck %s --check-prefix=FINE
// RUN: %{run} --function=store --input=7 --input=1 | FileCheck %s --check-prefix=FINE
// FINE: output #0: 8xf32

// RUN: not %{run} --function=load --input=8 --input=1 | FileCheck %s --check-prefix=END
// END: cuda-sim: the kernel 'aligned_load' accessed 1 element{{s?}} at 8 in a buffer of 8 (block 0, thread 0)

// RUN: not %{run} --function=load --input=2 --input=1 | FileCheck %s --check-prefix=ALIGN
// ALIGN: the kernel 'aligned_load' made an access that needs 16-byte alignment at an address that is off by 8

// RUN: not %{run} --function=store --input=-1 --input=1 | FileCheck %s --check-prefix=START
// START: the kernel 'store_ones' accessed 1 element{{s?}} at -1 in a buffer of 8

// RUN: not %{run} --function=store --input=0 --input=9 | FileCheck %s --check-prefix=THREAD
// THREAD: at 8 in a buffer of 8 (block 0, thread 8)

// RUN: not %{run} --function=store --input=0 --input=1025 | FileCheck %s --check-prefix=BLOCK
// BLOCK: the kernel 'store_ones' cannot be launched with 1 block{{s?}} of 1025 threads

// Memory that no kernel wrote is poisoned.
// RUN: %{run} --function=store --input=1 --input=1 | FileCheck %s --check-prefix=POISON
// POISON: output #0: 8xf32 = [{{-?}}nan, 1, {{-?}}nan,

module attributes {gpu.container_module} {
  gpu.module @idx_kernels {
    gpu.func @aligned_load(%data: memref<8xf32>, %i: index) kernel {
      %c0 = arith.constant 0 : index
      %0 = memref.load %data[%i] {alignment = 16} : memref<8xf32>
      memref.store %0, %data[%c0] : memref<8xf32>
      gpu.return
    }

    gpu.func @store_ones(%data: memref<8xf32>, %first: index) kernel {
      %one = arith.constant 1.0 : f32
      %thread = gpu.thread_id x
      %i = arith.addi %first, %thread : index
      memref.store %one, %data[%i] : memref<8xf32>
      gpu.return
    }
  }

  func.func @load(%i: index, %threads: index) -> memref<8xf32> {
    %c1 = arith.constant 1 : index
    %data = memref.alloc() : memref<8xf32>
    gpu.launch_func @idx_kernels::@aligned_load blocks in (%c1, %c1, %c1)
        threads in (%threads, %c1, %c1) args(%data : memref<8xf32>, %i : index)
    return %data : memref<8xf32>
  }

  func.func @store(%i: index, %threads: index) -> memref<8xf32> {
    %c1 = arith.constant 1 : index
    %data = memref.alloc() : memref<8xf32>
    gpu.launch_func @idx_kernels::@store_ones blocks in (%c1, %c1, %c1)
        threads in (%threads, %c1, %c1) args(%data : memref<8xf32>, %i : index)
    return %data : memref<8xf32>
  }
}
