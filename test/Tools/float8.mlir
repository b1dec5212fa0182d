// REQUIRES: numpy
// RUN: rm -rf %t && %python %S/Inputs/npy.py make %t && cd %t
// DEFINE: %{e5m2} = idx-run %s --function=e5m2 2>&1
// DEFINE: %{e4m3fn} = idx-run %s --function=e4m3fn 2>&1

// RUN: %{e5m2} --input=ml-e5m2.npy --output=e5m2.npy | FileCheck %s
// RUN: %{e4m3fn} --input=ml-e4m3fn.npy --output=e4m3fn.npy | FileCheck %s
// RUN: %{e5m2} --input=raw-bytes.npy | FileCheck %s
// RUN: %{e4m3fn} --input=raw-bytes.npy | FileCheck %s
// CHECK: = [0x3c, 0x42]

// RUN: not %{e4m3fn} --input=ml-e5m2.npy | FileCheck %s --check-prefix=IS-E5M2
// IS-E5M2: the elements must be f8E4M3FN ('V1'), but are '<f1' (f8E5M2)
// RUN: not %{e5m2} --input=ml-e4m3fn.npy | FileCheck %s --check-prefix=NOT-E5M2
// NOT-E5M2: the elements must be f8E5M2 ('f1'), but are '<V1'

// NumPy reads idx-run's own files, and idx-run knows their types.
// RUN: %python %S/Inputs/npy.py same e5m2.npy raw-bytes.npy
// RUN: %{e5m2} --input=e5m2.npy | FileCheck %s
// RUN: %{e4m3fn} --input=e4m3fn.npy | FileCheck %s
// RUN: not idx-run %s --function=e4m3 --input=e4m3fn.npy 2>&1 | FileCheck %s --check-prefix=OWN
// OWN: the elements must be f8E4M3 ('V1'), but are f8E4M3FN

// RUN: not idx-run %s --function=scalar --input=1 2>&1 | FileCheck %s --check-prefix=SCALAR
// SCALAR: '1' is not a number of type f8E5M2, which must come from a .npy file

func.func @e5m2(%x: tensor<2xf8E5M2>) -> tensor<2xf8E5M2> {
  return %x : tensor<2xf8E5M2>
}

func.func @e4m3fn(%x: tensor<2xf8E4M3FN>) -> tensor<2xf8E4M3FN> {
  return %x : tensor<2xf8E4M3FN>
}

func.func @e4m3(%x: tensor<2xf8E4M3>) -> tensor<2xf8E4M3> {
  return %x : tensor<2xf8E4M3>
}

func.func @scalar(%x: f8E5M2) {
  return
}
