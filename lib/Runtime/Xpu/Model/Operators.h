//===- Operators.h - XDNN's operators with their types erased -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each takes the vendor's parameters in the vendor's order, after the types.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_MODEL_OPERATORS_H
#define IDX_LIB_RUNTIME_XPU_MODEL_OPERATORS_H

#include "ABI/XpuSupport.h"

#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming)
inline namespace idx_xpu_model {
namespace baidu::xpu::api {
class Context;
} // namespace baidu::xpu::api
} // namespace idx_xpu_model

namespace idxrt::xpu::model {

namespace api = ::idx_xpu_model::baidu::xpu::api;

using Shape = std::vector<int64_t>;

/// A `VectorParam` of any type.
struct AnyVector {
  const void *cpu;
  int64_t len;
  const void *xpu;
};

// Moves.cpp
int constant(api::Context *context, Scalar type, void *x, int64_t len,
             const void *value);
int copy(api::Context *context, Scalar type, const void *x, void *y,
         int64_t len);
int transpose(api::Context *context, Scalar type, const void *x, void *y,
              const Shape &xshape, const Shape &permute);
int broadcast(api::Context *context, Scalar type, const void *x, void *y,
              const Shape &xshape, const Shape &yshape);
int concat(api::Context *context, Scalar type,
           const std::vector<const void *> &xs, void *y,
           const std::vector<Shape> &xshapes, int64_t axis);
int stridedSliceGrad(api::Context *context, Scalar type, const void *dy,
                     void *dx, const Shape &xshape, const Shape &starts,
                     const Shape &ends, const Shape &strides);

// Arithmetic.cpp
int cast(api::Context *context, Scalar from, Scalar to, const void *x, void *y,
         int64_t len);
int range(api::Context *context, Scalar type, void *y, const void *begin,
          const void *step, int64_t len);
int reduceSum(api::Context *context, Scalar type, const void *x, void *y,
              const Shape &xshape, const Shape &rdims);
/// `op` is `BroadcastAdd`, `BroadcastLessThan` or `BroadcastMul`.
int broadcastBinary(api::Context *context, Operator op, Scalar type,
                    const void *x, const void *y, void *z, const Shape &xshape,
                    const Shape &yshape);

// Indexing.cpp
/// `name` is the spelling that the caller used.
int gather(const char *name, api::Context *context, Scalar type,
           Scalar indexType, const void *x, const void *index, void *y,
           const Shape &xshape, int64_t indexLen, int64_t axis);
int gatherGrad(api::Context *context, Scalar type, Scalar indexType,
               const void *dy, const void *index, void *dx, const Shape &xshape,
               int64_t indexLen, int64_t axis, bool overwrite);
int indexAdd(api::Context *context, Scalar type, Scalar indexType,
             const void *x, const void *src, void *y, const void *index,
             const Shape &xshape, int64_t indexLen, int64_t axis,
             const void *alpha);
int gatherNd(api::Context *context, Scalar type, Scalar indexType,
             const void *x, const void *index, void *y, AnyVector xshape,
             const Shape &indexShape);
int scatterNd(api::Context *context, Scalar type, Scalar indexType,
              const void *x, const void *updates, void *y, AnyVector index,
              AnyVector xshape, const Shape &indexShape, bool overwrite);

// Masks.cpp
int select(api::Context *context, Scalar type, const void *condition,
           const void *x, const void *y, void *z, const Shape &conditionShape,
           const Shape &xshape);
int selectGrad(api::Context *context, Scalar type, const void *condition,
               const void *grad, void *dx, void *dy,
               const Shape &conditionShape, const Shape &outputShape);
int nonzeroCount(api::Context *context, Scalar type, const void *x, int64_t *y,
                 int64_t len, int64_t *workspace);
int nonzeroCompute(api::Context *context, Scalar type, const void *x,
                   int64_t *y, const Shape &xshape, int64_t count,
                   int64_t *workspace);

} // namespace idxrt::xpu::model

#endif // IDX_LIB_RUNTIME_XPU_MODEL_OPERATORS_H
