// A host's own kernels, with a sum and a gather between them on its stream.

func.func @step(%ids: memref<?xi64>, %rows: memref<?x32xf32>, %sums: memref<?x32xf32>,
                %status: memref<5xi64> {idx.status}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %count = memref.dim %rows, %c0 : memref<?x32xf32>
  %start = gpu.wait async
  %filled = gpu.launch async [%start]
      blocks(%row, %y, %z) in (%gx = %count, %gy = %c1, %gz = %c1)
      threads(%column, %ty, %tz) in (%bx = %c32, %by = %c1, %bz = %c1) {
    %integer = arith.index_cast %column : index to i32
    %value = arith.sitofp %integer : i32 to f32
    memref.store %value, %rows[%row, %column] : memref<?x32xf32>
    gpu.terminator
  }
  idx.scatter_add %rows into %sums[%ids] zero_init
      : memref<?x32xf32> into memref<?x32xf32>[memref<?xi64>]
  idx.gather %sums[%ids] into %rows : memref<?x32xf32>[memref<?xi64>] into memref<?x32xf32>
  %negated = gpu.launch async [%filled]
      blocks(%row, %y, %z) in (%gx = %count, %gy = %c1, %gz = %c1)
      threads(%column, %ty, %tz) in (%bx = %c32, %by = %c1, %bz = %c1) {
    %value = memref.load %rows[%row, %column] : memref<?x32xf32>
    %negative = arith.negf %value : f32
    memref.store %negative, %rows[%row, %column] : memref<?x32xf32>
    gpu.terminator
  }
  gpu.wait [%negated]
  return
}
