//===- LowerLoops.cpp - Any linalg op, as plain loops in a kernel ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This is for the ops that idx does not tune, such as a matmul. Each thread
// takes one point of the loops that all destinations have, and runs the others
// in turn, as upstream's `convert-linalg-to-loops` does.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Conversion/Common/DeviceOps.h"
#include "Conversion/Kernels/Lower/Lower.h"
#include "Conversion/Kernels/Lower/Sources.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace {
class LoopNest {
public:
  LoopNest(ImplicitLocOpBuilder &b, linalg::LinalgOp op);

  Int countThreads() const { return product(pick(spreadLoops)); }
  void emitThread(KernelBuilder &kernel, Int thread);

private:
  Shape pick(ArrayRef<unsigned> loops) const {
    return llvm::map_to_vector<4>(loops,
                                  [&](unsigned loop) { return extents[loop]; });
  }

  Int getOffset(OpOperand &operand) const;
  Value load(KernelBuilder &kernel, OpOperand &operand) const;
  void store(KernelBuilder &kernel, OpOperand &operand, Value element) const;
  SmallVector<Value> loadDests(KernelBuilder &kernel);
  void storeDests(KernelBuilder &kernel, ValueRange elements);
  SmallVector<Value> emitBody(KernelBuilder &kernel, ValueRange dests);

  ImplicitLocOpBuilder &b;
  linalg::LinalgOp op;
  Shape extents;
  /// The loops that threads share, and those that each runs.
  SmallVector<unsigned> spreadLoops;
  SmallVector<unsigned> ownLoops;
  /// Whether a thread writes only one element of each destination.
  bool keepsElements = true;
  DenseMap<OpOperand *, Array> arrays;
  /// The loops' values at the insertion point.
  SmallVector<Value> point;
};
} // namespace

LoopNest::LoopNest(ImplicitLocOpBuilder &b, linalg::LinalgOp op)
    : b(b), op(op), extents(checkLoops(b, op)), point(extents.size()) {
  auto maps =
      llvm::map_to_vector(op.getDpsInitsMutable(), [&](OpOperand &dest) {
        return op.getMatchingIndexingMap(&dest);
      });
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    bool isSpread = llvm::all_of(maps, [&](AffineMap map) {
      return llvm::is_contained(map.getResults(), b.getAffineDimExpr(loop));
    });
    (isSpread ? spreadLoops : ownLoops).push_back(loop);
    keepsElements &= isSpread || llvm::none_of(maps, [&](AffineMap map) {
                       return map.isFunctionOfDim(loop);
                     });
  }
  for (OpOperand &operand : op->getOpOperands())
    if (!op.isScalar(&operand))
      arrays[&operand] =
          Array::get(b, operand.get(), getShape(b, operand.get()));
}

Int LoopNest::getOffset(OpOperand &operand) const {
  const Array &array = arrays.at(&operand);
  AffineMap map = linalg::LinalgOp(op).getMatchingIndexingMap(&operand);
  Int offset = array.origin;
  for (auto [subscript, stride] :
       llvm::zip_equal(map.getResults(), array.strides))
    offset = offset + Int(b, affine::expandAffineExpr(b, b.getLoc(), subscript,
                                                      point, ValueRange())) *
                          stride;
  return offset;
}

Value LoopNest::load(KernelBuilder &kernel, OpOperand &operand) const {
  if (!arrays.contains(&operand))
    return operand.get();
  const Buffer &buffer = arrays.at(&operand).buffer;
  Int offset = getOffset(operand);
  Type type = getElementTypeOrSelf(operand.get());
  Value first = kernel.load(buffer, offset);
  if (!isa<ComplexType>(type))
    return fromScalar(b, first, type);
  return complex::CreateOp::create(b, type, first,
                                   kernel.load(buffer, offset + 1));
}

void LoopNest::store(KernelBuilder &kernel, OpOperand &operand,
                     Value element) const {
  const Buffer &buffer = arrays.at(&operand).buffer;
  Int offset = getOffset(operand);
  if (!isa<ComplexType>(element.getType()))
    return kernel.store(buffer, offset, toScalar(b, element));
  kernel.store(buffer, offset, complex::ReOp::create(b, element));
  kernel.store(buffer, offset + 1, complex::ImOp::create(b, element));
}

SmallVector<Value> LoopNest::loadDests(KernelBuilder &kernel) {
  return llvm::map_to_vector(op.getDpsInitsMutable(), [&](OpOperand &dest) {
    return load(kernel, dest);
  });
}

void LoopNest::storeDests(KernelBuilder &kernel, ValueRange elements) {
  for (auto [dest, element] :
       llvm::zip_equal(op.getDpsInitsMutable(), elements))
    store(kernel, dest, element);
}

SmallVector<Value> LoopNest::emitBody(KernelBuilder &kernel, ValueRange dests) {
  IRMapping mapping;
  for (auto [operand, argument] : llvm::zip_equal(
           op.getOpOperandsMatchingBBargs(), op.getBlock()->getArguments()))
    mapping.map(
        argument,
        op.isDpsInput(operand)
            ? load(kernel, *operand)
            : dests[operand->getOperandNumber() - op.getNumDpsInputs()]);
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner))
      mapping.map(index.getResult(), point[index.getDim()]);
    else
      cloneIntoKernel(kernel, inner, mapping);
  }
  return llvm::map_to_vector(
      op.getBlock()->getTerminator()->getOperands(),
      [&](Value result) { return mapping.lookupOrDefault(result); });
}

void LoopNest::emitThread(KernelBuilder &kernel, Int thread) {
  auto enter = [&](ArrayRef<unsigned> loops, ArrayRef<Int> values) {
    for (auto [loop, value] : llvm::zip_equal(loops, values))
      point[loop] = value.asIndex(b);
  };
  enter(spreadLoops, kernel.delinearize(thread, pick(spreadLoops)));
  if (!keepsElements)
    return emitLoopNest(b, pick(ownLoops), [&](ArrayRef<Int> values) {
      enter(ownLoops, values);
      storeDests(kernel, emitBody(kernel, loadDests(kernel)));
    });
  auto step = [&](ArrayRef<Int> values, ValueRange dests) {
    enter(ownLoops, values);
    return emitBody(kernel, dests);
  };
  storeDests(kernel, emitFoldNest(b, pick(ownLoops), loadDests(kernel), step));
}

void kernels::lowerToLoops(Emitter &emitter) {
  LoopNest nest(emitter.b, cast<linalg::LinalgOp>(emitter.op));
  emitter.forEachNumber("loops", nest.countThreads(),
                        [&](KernelBuilder &kernel, Int thread) {
                          nest.emitThread(kernel, thread);
                        });
}
