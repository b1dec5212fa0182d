// No function needs libdevice, or changes where a Toolkit is found.

// RUN: idx-opt %s --idx-lower-to-nvvm=format=nvvm \
// RUN:   | FileCheck %s --check-prefix=NVVM --implicit-check-not=__nv_
// RUN: idx-run %s --target=cuda --options=chip=sm_75 --print-ptx \
// RUN:   | FileCheck %s --implicit-check-not=call --implicit-check-not=.approx

// NVVM: nvvm.kernel
// CHECK: .entry generic_map
!data = tensor<3xf32>
func.func @main(%x: !data) -> !data {
  %0 = math.sin %x : !data
  %1 = math.cos %0 : !data
  %2 = math.powf %1, %x : !data
  %3 = math.log %2 : !data
  %4 = math.exp %3 : !data
  %5 = math.sqrt %4 : !data
  %6 = math.rsqrt %5 : !data
  %7 = math.ceil %6 : !data
  %8 = math.round %7 : !data
  %9 = math.fma %8, %x, %x : !data
  %10 = math.copysign %9, %x : !data
  %11 = math.trunc %10 : !data
  %12 = arith.remf %11, %x : !data
  %13 = arith.maxnumf %12, %x : !data
  return %13 : !data
}
