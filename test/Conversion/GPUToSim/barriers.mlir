// DEFINE: %{run} = idx-run %s --target=cuda-sim 2>&1

// Each thread writes its number to shared memory, and reads its mirror image's.
// The inputs are how many threads wait in between, and the shared bytes.
// RUN: %{run} --input=8 --input=32 | FileCheck %s --check-prefix=ALL
// ALL: output #0: 8xi32 = [7, 6, 5, 4, 3, 2, 1, 0]

// RUN: not %{run} --input=5 --input=32 | FileCheck %s --check-prefix=SOME
// SOME: cuda-sim: the kernel 'reverse' has a barrier that only some threads reach

// Without the barrier, some thread reads poison.
// RUN: %{run} --input=0 --input=32 | FileCheck %s --check-prefix=NONE
// NONE: output #0: 8xi32 = [{{.*}}-1

// RUN: not %{run} --input=8 --input=28 | FileCheck %s --check-prefix=END
// END: the kernel 'reverse' accessed 1 element{{s?}} at 7 in a buffer of 7

// RUN: not %{run} --input=8 --input=65540 | FileCheck %s --check-prefix=SIZE
// SIZE: cannot be launched with 1 block{{s?}} of 8 threads and 65540 shared bytes

!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!words = memref<?xi32, #gpu.address_space<workgroup>>

module attributes {gpu.container_module} {
  gpu.module @idx_kernels {
    gpu.func @reverse(%out: memref<8xi32>, %waiting: index, %size: index) kernel {
      %c0 = arith.constant 0 : index
      %c7 = arith.constant 7 : index
      %bytes = gpu.dynamic_shared_memory : !bytes
      %shared = memref.view %bytes[%c0][%size] : !bytes to !words
      %thread = gpu.thread_id x
      %own = arith.index_cast %thread : index to i32
      memref.store %own, %shared[%thread] : !words
      %waits = arith.cmpi ult, %thread, %waiting : index
      scf.if %waits {
        gpu.barrier
      }
      %mirror = arith.subi %c7, %thread : index
      %other = memref.load %shared[%mirror] : !words
      memref.store %other, %out[%thread] : memref<8xi32>
      gpu.return
    }
  }

  func.func @main(%waiting: index, %bytes: i32) -> memref<8xi32> {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : i32
    %c8 = arith.constant 8 : index
    %words = arith.divui %bytes, %c4 : i32
    %size = arith.index_cast %words : i32 to index
    %out = memref.alloc() : memref<8xi32>
    gpu.launch_func @idx_kernels::@reverse blocks in (%c1, %c1, %c1)
        threads in (%c8, %c1, %c1) dynamic_shared_memory_size %bytes
        args(%out : memref<8xi32>, %waiting : index, %size : index)
    return %out : memref<8xi32>
  }
}
