//===- Call.h - The checks on one call of an operator ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_MODEL_CALL_H
#define IDX_LIB_RUNTIME_XPU_MODEL_CALL_H

#include "Runtime/Xpu/Model/Machine.h"

namespace idxrt::xpu::model {

/// Checks the arguments of an operator, then queues its work. The first failure
/// decides the result and later checks do nothing, so an operator need only ask
/// `hasFailed` before it relies on an earlier check.
class Call {
public:
  Call(const char *name, api::Context *context);
  /// Also checks that `op` takes `type`.
  Call(const char *name, api::Context *context, Operator op, Scalar type);

  bool hasFailed() const { return code != api::SUCCESS; }
  int getCode() const { return code; }
  Arch getArch() const { return arch; }

  void fail(int newCode, Complaint complaint);
  void require(bool condition, const char *complaint);

  /// Returns the number of elements.
  int64_t checkShape(const char *name, const Shape &shape);
  void checkAxis(int64_t axis, const Shape &shape);

  /// Checks and copies the `xshape` of `gather_nd` or `scatter_nd`.
  Shape readTableShape(AnyVector xshape);

  /// These check an operand of `count` elements, and return the host memory
  /// behind it, which only the queued work may touch. An output is poisoned
  /// just before that work runs.
  const char *input(const char *name, const void *start, int64_t count,
                    Scalar type);
  char *output(const char *name, void *start, int64_t count, Scalar type);
  char *inOut(const char *name, void *start, int64_t count, Scalar type);

  /// Queues `work` unless a check has failed, and returns the call's code.
  int enqueue(std::function<Complaint()> work);

private:
  enum class Access { Read, Write, Update };

  struct Operand {
    Region region;
    Access access;
    char *bytes;
  };

  char *addOperand(const char *name, const void *start, int64_t count,
                   Scalar type, Access access);
  Complaint checkOperand(const Region &region, int64_t count, Scalar type,
                         Access access) const;

  LockedMachine machine;
  const char *operatorName;
  Arch arch = Arch::KL3;
  XPUStream stream = nullptr;
  int code = api::SUCCESS;
  std::vector<Operand> operands;
};

} // namespace idxrt::xpu::model

#endif // IDX_LIB_RUNTIME_XPU_MODEL_CALL_H
