//===- DeviceOps.cpp - Programs whose memrefs are a device's --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/DeviceOps.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

bool idx::onlyMovesData(Operation *op) {
  return isa<memref::CopyOp, linalg::CopyOp, linalg::FillOp>(op) &&
         getElementTypeOrSelf(op->getOperand(0)) ==
             getElementTypeOrSelf(op->getOperand(1));
}

/// Returns the least and the greatest value of `expr` over `loops`, if it is
/// linear.
static std::optional<std::pair<Int, Int>> getRange(AffineExpr expr,
                                                   ArrayRef<Int> loops) {
  if (auto loop = dyn_cast<AffineDimExpr>(expr))
    return {{0, loops[loop.getPosition()] - 1}};
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return {{constant.getValue(), constant.getValue()}};
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return std::nullopt;
  auto lhs = getRange(binary.getLHS(), loops);
  auto rhs = getRange(binary.getRHS(), loops);
  if (lhs && rhs && expr.getKind() == AffineExprKind::Add)
    return {{lhs->first + rhs->first, lhs->second + rhs->second}};
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (!lhs || !factor || expr.getKind() != AffineExprKind::Mul)
    return std::nullopt;
  if (factor.getValue() < 0)
    std::swap(lhs->first, lhs->second);
  return {{lhs->first * factor.getValue(), lhs->second * factor.getValue()}};
}

/// Checks the axes that no single loop walks, such as a convolution's.
static void checkComputedAxes(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                              OpOperand &operand, ArrayRef<Int> loops) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  for (auto [axis, expr] : llvm::enumerate(map.getResults())) {
    auto range =
        isa<AffineDimExpr>(expr) ? std::nullopt : getRange(expr, loops);
    if (!range)
      continue;
    auto [least, greatest] = *range;
    Int extent = getShape(b, operand.get())[axis];
    Bool holds = ult(least, extent) & ult(greatest, extent);
    for (Int loop : loops)
      holds = holds | (loop == 0);
    emitShapeCheck(b, op, holds,
                   "operand #" + Twine(operand.getOperandNumber()) +
                       " must have the elements %d to %d on axis " +
                       Twine(axis) + ", but has the extent %d",
                   {least, greatest, extent});
  }
}

Shape idx::checkLoops(ImplicitLocOpBuilder &b, linalg::LinalgOp op) {
  Shape loops(op.getNumLoops());
  llvm::BitVector isKnown(loops.size());
  // Destinations go first, so that it is an input that gets the blame.
  auto operands =
      llvm::to_vector(llvm::make_pointer_range(op.getDpsInitsMutable()));
  llvm::append_range(operands, op.getDpsInputOperands());
  for (OpOperand *operand : operands) {
    if (op.isScalar(operand))
      continue;
    Shape shape = getShape(b, operand->get());
    AffineMap map = op.getMatchingIndexingMap(operand);
    for (auto [extent, axis] : llvm::zip_equal(shape, map.getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(axis);
      if (!loop)
        continue;
      if (!isKnown[loop.getPosition()])
        loops[loop.getPosition()] = extent;
      isKnown.set(loop.getPosition());
      extent = loops[loop.getPosition()];
    }
    checkShape(b, op, "operand #" + std::to_string(operand->getOperandNumber()),
               operand->get(), shape);
  }
  for (OpOperand *operand : operands)
    if (!op.isScalar(operand))
      checkComputedAxes(b, op, *operand, loops);
  return loops;
}

/// Checks an op that is left for the host to run.
static LogicalResult checkHostOp(Operation *op, StringRef device) {
  if (auto global = dyn_cast<memref::GlobalOp>(op)) {
    if (global.getConstant())
      return success();
    return op->emitOpError("must be constant to be used on ") << device;
  }
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (!effects || isa<rt::TransientOp>(op) ||
      isa_and_present<gpu::GPUDialect>(op->getDialect()))
    return success();
  SmallVector<MemoryEffects::EffectInstance> instances;
  effects.getEffects(instances);
  for (const MemoryEffects::EffectInstance &instance : instances)
    if (instance.getValue() &&
        isa<BaseMemRefType>(instance.getValue().getType()))
      return op->emitOpError("would use ")
             << instance.getValue().getType() << " on the host, but on "
             << device << " target memrefs are the device's";
  return success();
}

/// Gives the users of a constant a copy on the device. It lasts for the whole
/// function, as the constant may leave the region that names it.
static void uploadConstant(memref::GetGlobalOp constant, DeviceOps &ops) {
  Region &body =
      constant->getParentOfType<FunctionOpInterface>().getFunctionBody();
  auto b = ImplicitLocOpBuilder::atBlockBegin(constant.getLoc(), &body.front());
  Value device = memref::AllocOp::create(b, constant.getType());
  ops.memory.push_back(device.getDefiningOp());
  rt::UploadOp::create(b, b.clone(*constant)->getResult(0), device);
  constant.replaceAllUsesWith(device);
  constant.erase();

  for (Block &block : body) {
    if (!block.hasNoSuccessors())
      continue;
    b.setInsertionPoint(block.getTerminator());
    // The caller owns a constant that is returned, in whatever view.
    Bool isReturned = false;
    for (Value result : block.getTerminator()->getOperands())
      if (isa<MemRefType>(result.getType()))
        isReturned = isReturned |
                     (getBaseAddress(b, result) == getBaseAddress(b, device));
    emitIf(!isReturned,
           [&] { ops.memory.push_back(memref::DeallocOp::create(b, device)); });
  }
}

FailureOr<DeviceOps>
idx::prepareForDevice(ModuleOp module, StringRef device,
                      function_ref<LogicalResult(Operation *)> checkCompute) {
  DeviceOps ops;
  SmallVector<memref::GetGlobalOp> constants;
  bool isFit = true;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::GPUModuleOp, gpu::LaunchOp>(op) ||
        op->hasAttr(rt::kHostAttrName))
      return WalkResult::skip();
    if (isIdxOp(op) || isa<memref::CopyOp, linalg::LinalgOp>(op)) {
      ops.compute.push_back(op);
      isFit &= succeeded(checkIsBufferized(op)) && succeeded(checkCompute(op));
      return WalkResult::skip();
    }
    bool isInFunction = op->getParentOfType<FunctionOpInterface>() != nullptr;
    if (isInFunction && isa<memref::AllocOp, memref::DeallocOp>(op))
      ops.memory.push_back(op);
    else if (isInFunction && isa<memref::GetGlobalOp>(op))
      constants.push_back(cast<memref::GetGlobalOp>(op));
    else
      isFit &= succeeded(checkHostOp(op, device));
    return WalkResult::advance();
  });
  if (!isFit)
    return failure();
  for (memref::GetGlobalOp constant : constants)
    uploadConstant(constant, ops);
  return ops;
}
