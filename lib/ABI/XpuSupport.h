//===- XpuSupport.h - What XDNN supports on each architecture -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The lowering chooses from these tables, the bridge instantiates no more than
// they list, and the model refuses the rest.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_ABI_XPUSUPPORT_H
#define IDX_LIB_ABI_XPUSUPPORT_H

#include <cstdint>

namespace idxrt::xpu {

/// Generated code passes these two enums as their numbers.
enum class Arch : int64_t { KL2 = 2, KL3 = 3 };
enum class Scalar : int64_t { Bool, I8, I16, I32, I64, F16, BF16, F32 };

inline constexpr int kNumScalars = static_cast<int>(Scalar::F32) + 1;

constexpr const char *getName(Arch arch) {
  return arch == Arch::KL2 ? "kl2" : "kl3";
}

constexpr const char *getName(Scalar scalar) {
  constexpr const char *kNames[] = {"bool", "i8",  "i16",  "i32",
                                    "i64",  "f16", "bf16", "f32"};
  return kNames[static_cast<int>(scalar)];
}

constexpr int64_t getSize(Scalar scalar) {
  constexpr int64_t kSizes[] = {1, 1, 2, 4, 8, 2, 2, 4};
  return kSizes[static_cast<int>(scalar)];
}

/// The operators that take one type of data.
enum class Operator {
  Broadcast,
  BroadcastAdd,
  BroadcastLessThan,
  BroadcastMul,
  Concat,
  Constant,
  Copy,
  Gather,
  GatherGrad,
  GatherNd,
  IndexAdd,
  Nonzero,
  Range,
  ReduceSum,
  ScatterNd,
  Select,
  SelectGrad,
  StridedSliceGrad,
  Transpose,
};

/// The highest rank of any shape, and of the table of `gather_nd` and
/// `scatter_nd`, that Paddle's XPU tests reach. XDNN declares no limit.
inline constexpr int kMaxRank = 6;
inline constexpr int kMaxTableRank = 5;

/// From about a million indices, `gather` and `gather_grad` exceed the device's
/// grid and kill the process. Paddle's fix gives a call no more than this.
inline constexpr int64_t kMaxGatherIndices = 32768;

constexpr int64_t getMaxElements(Arch arch) {
  return arch == Arch::KL2 ? INT32_MAX : INT64_MAX;
}

namespace detail {
enum : unsigned {
  kBool = 1,
  kI8 = 2,
  kI16 = 4,
  kI32 = 8,
  kI64 = 16,
  kF16 = 32,
  kBF16 = 64,
  kF32 = 128,
  kWords = kI32 | kI64 | kF32,
  kHalves = kF16 | kBF16,
};

struct OperatorRow {
  Operator op;
  unsigned kl2;
  unsigned kl3;
};

/// The types that Paddle enables, less those that idx has no use for. Sums of
/// halves by `reduce_sum` are left out because the width of its accumulator is
/// unknown, floats by `select_grad` because it may multiply a NaN by 0, and
/// bools by `gather` because it gets them wrong.
inline constexpr OperatorRow kOperators[] = {
    {Operator::Broadcast, kI8 | kI64, kI8 | kI64},
    {Operator::BroadcastAdd, kI64, kI64},
    {Operator::BroadcastLessThan, kI64, kI64},
    {Operator::BroadcastMul, kI64, kI64},
    {Operator::Concat, kI64, kI64},
    {Operator::Constant, kWords | kF16 | kI8, kWords | kF16 | kI8},
    {Operator::Copy, kWords | kF16 | kI8, kWords | kF16 | kI8},
    {Operator::Gather, kWords | kF16 | kI8, kWords | kF16 | kI8},
    {Operator::GatherGrad, kF32 | kF16, kF32 | kF16},
    {Operator::GatherNd, kWords | kF16, kWords | kHalves},
    {Operator::IndexAdd, 0, kWords | kHalves},
    {Operator::Nonzero, kBool, kBool},
    {Operator::Range, kI64, kI64},
    {Operator::ReduceSum, kWords, kWords},
    {Operator::ScatterNd, kWords, kWords | kHalves},
    {Operator::Select, kI64 | kHalves, kI64 | kHalves},
    {Operator::SelectGrad, kI32 | kI64, kI32 | kI64},
    {Operator::StridedSliceGrad, kF32 | kHalves | kI16 | kI32,
     kF32 | kHalves | kI16 | kI32},
    {Operator::Transpose, kWords | kF16, kWords | kF16},
};

struct CastRow {
  Scalar to;
  unsigned fromOnKL2;
  unsigned fromOnKL3;
};

inline constexpr CastRow kCasts[] = {
    {Scalar::I32, kI8 | kI16 | kI64, kI8 | kI16 | kI64},
    {Scalar::I64, kI8 | kI16 | kI32, kI8 | kI16 | kI32},
    {Scalar::F16, kF32, kF32},
    {Scalar::BF16, kF32, kF32},
    {Scalar::F32, kHalves, kHalves},
};

constexpr bool contains(unsigned set, Scalar scalar) {
  return set >> static_cast<int>(scalar) & 1;
}
} // namespace detail

constexpr bool supports(Arch arch, Operator op, Scalar scalar) {
  for (const detail::OperatorRow &row : detail::kOperators)
    if (row.op == op)
      return detail::contains(arch == Arch::KL2 ? row.kl2 : row.kl3, scalar);
  return false;
}

constexpr bool supportsCast(Arch arch, Scalar from, Scalar to) {
  for (const detail::CastRow &row : detail::kCasts)
    if (row.to == to)
      return detail::contains(arch == Arch::KL2 ? row.fromOnKL2 : row.fromOnKL3,
                              from);
  return false;
}

} // namespace idxrt::xpu

#endif // IDX_LIB_ABI_XPUSUPPORT_H
