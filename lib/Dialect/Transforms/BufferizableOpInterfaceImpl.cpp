//===- BufferizableOpInterfaceImpl.cpp - Bufferization of idx ops ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Dialect/Transforms/BufferizableOpInterfaceImpl.h"

#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::idx;

namespace {
/// An idx op bufferizes to the same op on memrefs.
template <typename Op>
struct IdxOpModel
    : DstBufferizableOpInterfaceExternalModel<IdxOpModel<Op>, Op> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    auto scatter = dyn_cast<ScatterAddOp>(op);
    return !cast<DestinationStyleOpInterface>(op).isDpsInit(&operand) ||
           (scatter && !scatter.getZeroInit());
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
    Op bufferized = Op::create(rewriter, op->getLoc(), TypeRange(), operands,
                               cast<Op>(op).getProperties(),
                               llvm::to_vector(op->getDiscardableAttrs()));
    replaceOpWithBufferizedValues(
        rewriter, op,
        cast<DestinationStyleOpInterface>(*bufferized).getDpsInits());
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
    attachModels<GatherOp, ScatterAddOp, SortIndicesOp, IndexPutGradOp,
                 StridedSliceGradOp, SelectGradOp>(context);
  });
}
