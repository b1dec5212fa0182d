//===- Masks.cpp - Listing masks without asking the host ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Conversion/Kernels/Lower/Lower.h"
#include "Dialect/RT/RT.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static bool canSum(IndexPutGradOp op) {
  return isSummable(getElementTypeOrSelf(op.getOutGrad()));
}

Bool kernels::sumsAlongMasks(IndexPutGradOp op, Int valueExtent) {
  return (valueExtent == 1) & canSum(op);
}

static Buffer listMask(Emitter &emitter, Value mask) {
  ImplicitLocOpBuilder &b = emitter.b;
  Array given = Array::get(b, mask, getShape(b, mask));
  Int size = product(given.shape);
  Buffer list = Buffer::allocate(b, b.getI64Type(), size + 1);
  if (cast<MemRefType>(mask.getType()).getLayout().isIdentity()) {
    rt::NonZeroOp::create(b, given.buffer.memref, list.memref);
    return list;
  }

  Array dense{Buffer::allocate(b, b.getI8Type(), size), /*origin=*/0,
              given.shape, getDenseStrides(given.shape)};
  emitter.emitMap("mask", dense,
                  [&](Space &space) { return readArray(space, given); });
  rt::NonZeroOp::create(b, dense.buffer.memref, list.memref);
  dense.buffer.free(b);
  return list;
}

/// Broadcasts the masks' counts, and stores the length that results. It is 0
/// after an error, so that later kernels touch nothing.
static void emitLengthKernel(KernelBuilder &kernel, IndexPutGradOp op,
                             const MaskLists &masks, Int indexExtent,
                             std::optional<Int> valueExtent) {
  Bool isSound = true;
  auto check = [&](Bool holds, const Twine &format, ArrayRef<Int> values) {
    emitIf(!holds, [&] {
      kernel.report(KernelBuilder::ErrorKind::Shape,
                    getRuntimeMessage(op, format), values);
    });
    isSound = isSound & holds;
  };

  Int length = indexExtent;
  for (auto [position, index] : llvm::enumerate(op.getIndices())) {
    if (!isMask(index))
      continue;
    Int count = kernel.loadInt(masks.lists.lookup(index), 0);
    check((count == length) | (count == 1) | (length == 1),
          getBroadcastFormat(position), {count, length});
    length = select(length == 1, count, length);
  }

  if (valueExtent) {
    check((*valueExtent == length) | sumsAlongMasks(op, *valueExtent),
          canSum(op) ? "'value_grad' must broadcast to the extent %d that the "
                       "masks select, but has %d"
                     : "'value_grad' must have the extent %d that the masks "
                       "select, but has %d, and its elements cannot be summed",
          {length, *valueExtent});
  }
  kernel.storeInt(masks.length, 0, select(isSound, length, 0));
}

MaskLists kernels::emitMaskLists(Emitter &emitter, IndexPutGradOp op,
                                 Int indexExtent,
                                 std::optional<Int> valueExtent) {
  MaskLists masks;
  for (Value index : op.getIndices())
    if (isMask(index) && !masks.lists.contains(index))
      masks.lists[index] = listMask(emitter, index);
  masks.length = Buffer::allocate(emitter.b, emitter.b.getI64Type(), 1);

  emitter.runOnce("length", [&](KernelBuilder &kernel) {
    emitLengthKernel(kernel, op, masks, indexExtent, valueExtent);
  });
  return masks;
}
