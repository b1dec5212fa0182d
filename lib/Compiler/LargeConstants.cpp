//===- LargeConstants.cpp - Constants that are larger than their text -----===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/LargeConstants.h"

#include "Dialect/IR/Constants.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

/// These take LLVM seconds, and about a gigabyte.
static constexpr int64_t kMaxElements = 1 << 26;

static Attribute getZero(Type type) {
  Builder builder(type.getContext());
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Attribute part = builder.getZeroAttr(complex.getElementType());
    return builder.getArrayAttr({part, part});
  }
  return builder.getZeroAttr(type);
}

/// The translation would search all the indices for each element.
static DenseElementsAttr makeDense(SparseElementsAttr sparse) {
  ShapedType type = sparse.getType();
  std::vector<Attribute> elements(type.getNumElements());
  auto coordinate = sparse.getIndices().value_begin<uint64_t>();
  auto values = sparse.getValues().value_begin<Attribute>();
  for (int64_t entry : llvm::seq(sparse.getIndices().getType().getDimSize(0))) {
    int64_t offset = 0;
    for (int64_t extent : type.getShape())
      offset = offset * extent + *coordinate++;
    // Of equal indices the first counts.
    if (!elements[offset])
      elements[offset] = values[entry];
  }
  llvm::replace(elements, Attribute(), getZero(type.getElementType()));
  return DenseElementsAttr::get(type, elements);
}

static bool isZeros(Attribute value) {
  auto splat = dyn_cast<SplatElementsAttr>(value);
  return splat && !isa<ComplexType>(splat.getElementType()) &&
         llvm::all_of(splat.getRawData(), [](char byte) { return byte == 0; });
}

template <typename Op>
static LogicalResult prepare(Op op) {
  Attribute value = op.getValueAttr();
  if (!isa_and_present<SparseElementsAttr, SplatElementsAttr>(value))
    return success();
  auto sparse = dyn_cast<SparseElementsAttr>(value);
  ShapedType type = cast<ElementsAttr>(value).getShapedType();
  if (idx::hasAtMost(type.getShape(), kMaxElements)) {
    if (sparse)
      op.setValueAttr(makeDense(sparse));
    return success();
  }
  // Zeros are not listed, and as a variable take no room in the object file.
  if constexpr (std::is_same_v<Op, LLVM::GlobalOp>) {
    if (isZeros(value) && idx::hasAtMost(type.getShape(), INT64_MAX / 16)) {
      op.setConstant(false);
      return success();
    }
  }
  return emitError(op.getLoc(), "a ")
         << (sparse ? "sparse" : "splat") << " constant that is stored in the "
         << "program must have at most " << kMaxElements
         << " elements, but has the type " << type;
}

LogicalResult idx::prepareConstants(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    if (auto global = dyn_cast<LLVM::GlobalOp>(op))
      return prepare(global);
    if (auto constant = dyn_cast<LLVM::ConstantOp>(op))
      return prepare(constant);
    return success();
  });
  return failure(result.wasInterrupted());
}
