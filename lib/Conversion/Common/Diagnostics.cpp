//===- Diagnostics.cpp - Errors that lowered code reports -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/Diagnostics.h"

#include "Conversion/Common/ControlFlow.h"
#include "Dialect/RT/RT.h"
#include "llvm/ADT/StringExtras.h"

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

LogicalResult idx::checkIsBufferized(Operation *op) {
  for (OpOperand &operand : op->getOpOperands()) {
    Type type = operand.get().getType();
    auto memref = dyn_cast<MemRefType>(type);
    auto emitError = [&] {
      return op->emitOpError("operand #") << operand.getOperandNumber();
    };
    if (isa<ShapedType>(type) && !memref)
      return emitError() << " must be a ranked memref, but is " << type
                         << "; run idx-bufferize first";
    if (memref && (memref.getMemorySpace() || !memref.isStrided()))
      return emitError() << " must be strided and in the default memory space, "
                         << "but is " << type;
  }
  return success();
}
