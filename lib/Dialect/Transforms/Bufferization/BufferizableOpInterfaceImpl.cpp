//===- BufferizableOpInterfaceImpl.cpp - Bufferization of idx ops ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Dialect/Transforms/BufferizableOpInterfaceImpl.h"

#include "Dialect/RT/RT.h"
#include "Dialect/Transforms/Fusion/Fusable.h"
#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::idx;

/// The analysis sees no conflict where contents are undefined or never read,
/// but an op's buffers must still differ (C4). Any new buffer will do there.
static LogicalResult
separateFromDestinations(RewriterBase &rewriter, DestinationStyleOpInterface op,
                         MutableArrayRef<Value> buffers,
                         const BufferizationOptions &options) {
  for (OpOperand &dest : op.getDpsInitsMutable()) {
    Value written = buffers[dest.getOperandNumber()];
    for (Value &buffer : buffers.take_front(dest.getOperandNumber())) {
      if (buffer != written)
        continue;
      auto [shape, sizes] = decomposeMixedValues(
          memref::getMixedSizes(rewriter, op.getLoc(), buffer));
      auto type = cast<MemRefType>(buffer.getType());
      FailureOr<Value> other = options.createAlloc(
          rewriter, op.getLoc(),
          MemRefType::get(shape, type.getElementType(), AffineMap(),
                          type.getMemorySpace()),
          sizes);
      if (failed(other))
        return failure();
      buffer = *other;
    }
  }
  return success();
}

namespace {
/// An idx op bufferizes to the same op on memrefs.
template <typename Op>
struct IdxOpModel
    : DstBufferizableOpInterfaceExternalModel<IdxOpModel<Op>, Op> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &operand,
                              const AnalysisState &) const {
    return isRead(operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    SmallVector<Value> operands = op->getOperands();
    for (Value &operand : operands) {
      if (!isa<TensorType>(operand.getType()))
        continue;
      FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      operand = *buffer;
    }
    if (failed(separateFromDestinations(rewriter, cast<Op>(op), operands,
                                        options)))
      return failure();
    Op bufferized = Op::create(rewriter, op->getLoc(), TypeRange(), operands,
                               cast<Op>(op).getProperties(),
                               llvm::to_vector(op->getDiscardableAttrs()));
    replaceOpWithBufferizedValues(
        rewriter, op,
        cast<DestinationStyleOpInterface>(*bufferized).getDpsInits());
    return success();
  }
};

/// The ops in the block are bufferized first, as if the block were a function.
struct FusionModel
    : DstBufferizableOpInterfaceExternalModel<FusionModel, rt::FusionOp> {
  static BlockArgument getArgument(OpOperand &operand) {
    return operand.getOwner()->getRegion(0).getArgument(
        operand.getOperandNumber());
  }

  bool bufferizesToMemoryRead(Operation *, OpOperand &operand,
                              const AnalysisState &state) const {
    return state.isValueRead(getArgument(operand));
  }

  /// An element-wise root may overwrite what is only read at the same point.
  bool bufferizesToElementwiseAccess(Operation *op, const AnalysisState &,
                                     ArrayRef<OpOperand *> operands) const {
    auto isAtSamePoint = [](OpOperand &use) {
      auto user = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
      return isElementwise(use.getOwner()) &&
             (canConsume(use) || user.isDpsInit(&use));
    };
    return llvm::all_of(operands, [&](OpOperand *operand) {
      return llvm::all_of(getArgument(*operand).getUses(), isAtSamePoint);
    });
  }

  bool isWritable(Operation *, Value, const AnalysisState &) const {
    return true;
  }

  FailureOr<BufferLikeType>
  getBufferType(Operation *op, Value value, const BufferizationOptions &options,
                const BufferizationState &state,
                SmallVector<Value> &invocationStack) const {
    auto argument = dyn_cast<BlockArgument>(value);
    Value operand = argument ? op->getOperand(argument.getArgNumber())
                             : cast<rt::FusionOp>(op).getDest();
    return bufferization::getBufferType(operand, options, state,
                                        invocationStack);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    SmallVector<Value> buffers, tensors;
    for (Value operand : op->getOperands()) {
      FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
      tensors.push_back(ToTensorOp::create(rewriter, op->getLoc(),
                                           operand.getType(), *buffer));
    }
    Block &body = op->getRegion(0).front();
    rewriter.eraseOp(body.getTerminator());
    rewriter.inlineBlockBefore(&body, op, tensors);
    replaceOpWithBufferizedValues(rewriter, op, buffers.back());
    return success();
  }
};

struct YieldModel
    : BufferizableOpInterface::ExternalModel<YieldModel, rt::YieldOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }

  AliasingValueList getAliasingValues(Operation *, OpOperand &,
                                      const AnalysisState &) const {
    return {};
  }

  /// It goes with its parent.
  LogicalResult bufferize(Operation *, RewriterBase &,
                          const BufferizationOptions &,
                          BufferizationState &) const {
    return success();
  }
};

struct TransientModel
    : BufferizableOpInterface::ExternalModel<TransientModel, rt::TransientOp> {
  bool resultBufferizesToMemoryWrite(Operation *, OpResult,
                                     const AnalysisState &) const {
    return false;
  }

  FailureOr<BufferLikeType> getBufferType(Operation *, Value value,
                                          const BufferizationOptions &,
                                          const BufferizationState &,
                                          SmallVector<Value> &) const {
    return cast<BufferLikeType>(getMemRefTypeWithStaticIdentityLayout(
        cast<TensorType>(value.getType())));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &,
                          BufferizationState &) const {
    auto type = cast<TensorType>(op->getResult(0).getType());
    replaceOpWithNewBufferizedOp<rt::TransientOp>(
        rewriter, op, getMemRefTypeWithStaticIdentityLayout(type),
        op->getOperands());
    return success();
  }
};
} // namespace

template <typename... Ops>
static void attachModels(MLIRContext *context) {
  (Ops::template attachInterface<IdxOpModel<Ops>>(*context), ...);
}

void idx::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, IdxDialect *) {
    attachModels<
#define GET_OP_LIST
#include "idx/Dialect/IR/IdxOps.cpp.inc"
        >(context);
  });
  registry.addExtension(+[](MLIRContext *context, rt::RTDialect *) {
    rt::FusionOp::attachInterface<FusionModel>(*context);
    rt::TransientOp::attachInterface<TransientModel>(*context);
    rt::YieldOp::attachInterface<YieldModel>(*context);
  });
}
