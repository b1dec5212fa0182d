//===- FunctionBuilder.cpp - Makes the function of a plan -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frontend/FunctionBuilder.h"

#include "Frontend/ElementKinds.h"
#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;
using Role = Array::Role;

SmallVector<Value> FunctionBuilder::get(ArrayRef<const Array *> arrays) const {
  return llvm::map_to_vector(arrays,
                             [&](const Array *array) { return get(array); });
}

SmallVector<Value>
FunctionBuilder::getNumbers(ArrayRef<unsigned> positions) const {
  return llvm::map_to_vector(
      positions, [&](unsigned position) { return numbers[position]; });
}

void FunctionBuilder::compute(
    const Array &result, ValueRange inputs, ArrayRef<AffineMap> maps,
    function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> getElement) {
  getContext()->loadDialect<linalg::LinalgDialect>();
  size_t rank = result.shape.size();
  SmallVector<AffineMap> allMaps(maps);
  allMaps.push_back(getMultiDimIdentityMap(rank));
  Value init = get(&result);
  auto generic = linalg::GenericOp::create(
      *this, init.getType(), inputs, init, allMaps,
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &builder, Location loc, ValueRange elements) {
        ImplicitLocOpBuilder body(loc, builder);
        linalg::YieldOp::create(body, getElement(body, elements));
      });
  set(&result, generic.getResult(0));
}

void FunctionBuilder::declare(const CallPlan &plan, ArrayRef<int64_t> known,
                              Block &entry) {
  DenseMap<const Array *, RankedTensorType> types;
  for (const Array &array : plan.arrays) {
    types[&array] =
        RankedTensorType::get(known.take_front(array.shape.size()),
                              getElementType(array.element, getContext()));
    known = known.drop_front(array.shape.size());
  }

  for (Role role : {Role::Operand, Role::Result})
    for (const Array &array : plan.getArrays(role))
      if (!array.isOverwritten)
        set(&array, entry.addArgument(types[&array],
                                      NameLoc::get(getStringAttr(array.name))));

  auto addScalar = [&]() -> Value {
    return entry.addArgument(getIndexType(), getLoc());
  };
  for (const Array &array : plan.getArrays(Role::Temporary)) {
    SmallVector<Value> extents(types[&array].getNumDynamicDims());
    std::generate(extents.begin(), extents.end(), addScalar);
    set(&array, tensor::EmptyOp::create(*this, types[&array], extents));
  }
  for (int64_t number : known)
    numbers.push_back(ShapedType::isDynamic(number)
                          ? addScalar()
                          : arith::ConstantIndexOp::create(*this, number));
}

OwningOpRef<func::FuncOp> FunctionBuilder::build(const CallPlan &plan,
                                                 ArrayRef<int64_t> known,
                                                 MLIRContext &context) {
  // Steps that need other dialects load them.
  context.loadDialect<IdxDialect, func::FuncDialect>();
  FunctionBuilder b(context);
  OwningOpRef<func::FuncOp> function =
      func::FuncOp::create(b.getLoc(), plan.name, b.getFunctionType({}, {}));
  Block &entry = *function->addEntryBlock();
  b.setInsertionPointToStart(&entry);
  b.declare(plan, known, entry);

  Arrays results(llvm::make_pointer_range(plan.getArrays(Role::Result)));
  SmallVector<Value> written = b.get(results);
  function->setFunctionType(b.getFunctionType(entry.getArgumentTypes(),
                                              ValueRange(written).getTypes()));
  for (Value result : written)
    function->setArgAttr(cast<BlockArgument>(result).getArgNumber(),
                         bufferization::BufferizationDialect::kWritableAttrName,
                         b.getBoolAttr(true));
  for (const auto &step : plan.steps)
    step(b);
  func::ReturnOp::create(b, b.get(results));
  return function;
}
