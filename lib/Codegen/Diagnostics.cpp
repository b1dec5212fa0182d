//===- Diagnostics.cpp - Errors that lowered code reports -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Diagnostics.h"

#include "Codegen/ControlFlow.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;

std::string idx::escapeMessage(StringRef text) {
  return llvm::join(llvm::split(text, '%'), "%%");
}

std::string idx::getMessagePrefix(Operation *op) {
  std::string prefix;
  llvm::raw_string_ostream os(prefix);
  if (auto loc = op->getLoc()->findInstanceOf<FileLineColLoc>())
    os << loc.getFilename().getValue() << ':' << loc.getLine() << ':'
       << loc.getColumn() << ": ";
  auto origin = op->getAttrOfType<StringAttr>(rt::kOriginAttrName);
  os << '\'' << (origin ? origin : op->getName().getIdentifier()).getValue()
     << "' op ";
  return prefix;
}

std::string idx::getRuntimeMessage(Operation *op, const Twine &format) {
  return (escapeMessage(getMessagePrefix(op)) + format).str();
}

void idx::emitShapeCheck(ImplicitLocOpBuilder &b, Operation *op, Bool holds,
                         const Twine &format, ArrayRef<Int> values) {
  emitIf(!holds, [&] {
    rt::ShapeErrorOp::create(b, getRuntimeMessage(op, format),
                             asIndices(b, values));
  });
}

/// Returns a message of the runtime as text, with a `?` for each value.
static std::string dropValues(StringRef format) {
  std::string text;
  for (; !format.empty(); format = format.drop_front()) {
    bool isValue = format.consume_front("%") && !format.starts_with("%");
    text += isValue ? '?' : format.front();
  }
  return text;
}

static void replaceWithAssertion(RewriterBase &rewriter, Operation *error,
                                 StringRef format, bool isGuarded) {
  Operation *replaced = isGuarded ? error->getParentOp() : error;
  rewriter.setInsertionPoint(replaced);
  ImplicitLocOpBuilder b(error->getLoc(), rewriter);
  Value holds = arith::ConstantOp::create(b, b.getBoolAttr(isGuarded));
  if (isGuarded)
    holds = b.createOrFold<arith::XOrIOp>(replaced->getOperand(0), holds);
  cf::AssertOp::create(b, holds, dropValues(format));
  rewriter.eraseOp(replaced);
}

void idx::emitWithAssertions(ImplicitLocOpBuilder &b,
                             function_ref<void()> emit) {
  Block *block = b.getInsertionBlock();
  Block::iterator end = b.getInsertionPoint();
  Operation *before = end == block->begin() ? nullptr : &*std::prev(end);
  emit();

  SmallVector<std::pair<Operation *, StringRef>> errors;
  auto begin = before ? std::next(before->getIterator()) : block->begin();
  block->walk(begin, end, [&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<rt::ShapeErrorOp, rt::IndexErrorOp>(
        [&](auto error) { errors.emplace_back(op, error.getMessage()); });
  });
  IRRewriter rewriter(b);
  for (auto [error, format] : errors) {
    auto guard = dyn_cast<scf::IfOp>(error->getParentOp());
    bool isGuarded =
        guard && error->getBlock() != block && guard.getElseRegion().empty() &&
        llvm::all_of(*error->getBlock(), [self = error](Operation &op) {
          return &op == self || isMemoryEffectFree(&op);
        });
    replaceWithAssertion(rewriter, error, format, isGuarded);
  }
}

LogicalResult idx::checkIsBufferized(Operation *op, bool takesAnySpace) {
  for (OpOperand &operand : op->getOpOperands()) {
    Type type = operand.get().getType();
    auto memref = dyn_cast<MemRefType>(type);
    auto emitError = [&] {
      return op->emitOpError("operand #") << operand.getOperandNumber();
    };
    if (isa<ShapedType>(type) && !memref)
      return emitError()
             << " must be a ranked memref, but is " << type
             << "; run idx-bufferize first, on the innermost module";
    if (memref &&
        ((memref.getMemorySpace() && !takesAnySpace) || !memref.isStrided()))
      return emitError() << " must be strided and in the default memory space, "
                         << "but is " << type;
  }
  return success();
}
