//===- Sources.cpp - Operands that may be computed ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Lower/Sources.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Codegen/Scalars.h"
#include "Conversion/Common/DeviceOps.h"
#include "Conversion/Common/Transients.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// Element-wise ops
//===----------------------------------------------------------------------===//

/// Converts between a real element and the scalar that holds its bits.
static Value reinterpret(ImplicitLocOpBuilder &b, Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (isa<FloatType>(from) || isa<FloatType>(type))
    return arith::BitcastOp::create(b, type, value);
  if (!from.isSignlessIntOrIndex() || !type.isSignlessIntOrIndex())
    return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
  if (type.isInteger(1))
    return arith::TruncIOp::create(b, type, value);
  return Int(b, value).materialize(b, type);
}

Value kernels::toScalar(ImplicitLocOpBuilder &b, Value element) {
  return reinterpret(b, element, getScalarType(element.getType()));
}

Value kernels::fromScalar(ImplicitLocOpBuilder &b, Value scalar,
                          Type elementType) {
  return reinterpret(b, scalar, elementType);
}

static rt::ShapeErrorOp getGuardedError(Operation *op) {
  auto guard = dyn_cast<scf::IfOp>(op);
  if (!guard || guard.elseBlock() ||
      !llvm::hasSingleElement(guard.thenBlock()->without_terminator()))
    return {};
  auto error = dyn_cast<rt::ShapeErrorOp>(guard.thenBlock()->front());
  return error && error.getValues().empty() ? error : nullptr;
}

bool kernels::isCheck(Operation *op) {
  return isa<cf::AssertOp>(op) || getGuardedError(op);
}

void kernels::cloneIntoKernel(KernelBuilder &kernel, Operation &op,
                              IRMapping &mapping) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  if (!isCheck(&op)) {
    b.clone(op, mapping);
    return;
  }
  Bool test(b, mapping.lookupOrDefault(op.getOperand(0)));
  auto assertion = dyn_cast<cf::AssertOp>(op);
  std::string message = assertion ? escapeMessage(assertion.getMsg())
                                  : getGuardedError(&op).getMessage().str();
  emitIf(assertion ? !test : test,
         [&] { kernel.report(KernelBuilder::ErrorKind::Shape, message, {}); });
}

/// Arithmetic on `bf16` is done in `f32` either way, but LLVM would round it
/// one lane at a time.
static SmallVector<Value> cloneOnVectors(KernelBuilder &kernel, Operation &op,
                                         SmallVector<Value> operands) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  bool widens = isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
                    arith::MaximumFOp, arith::MinimumFOp>(op) &&
                op.getResult(0).getType().isBF16();
  if (widens)
    for (Value &operand : operands)
      operand = convertElement(b, operand, b.getF32Type());
  Operation *clone = b.clone(op);
  clone->setOperands(operands);
  for (Value result : clone->getResults())
    result.setType(
        kernel.getDataType(widens ? b.getF32Type() : result.getType()));
  if (widens)
    return {convertElement(b, clone->getResult(0), b.getBF16Type())};
  return clone->getResults();
}

namespace {
/// Evaluates the body of a `linalg` op for one of its results, lane by lane.
class BodyReader final : public Reader {
public:
  /// `operands` has a reader for each argument that the body uses.
  BodyReader(Space &space, Block &body, SmallVector<ReaderPtr> operands,
             size_t result)
      : body(body), operands(std::move(operands)), result(result) {
    for (auto index : body.getOps<linalg::IndexOp>())
      coordinates[index] = &space.addCoordinate(index.getDim());
  }

  bool addressesEachLane() const override {
    return llvm::any_of(operands, [](const ReaderPtr &operand) {
      return operand && operand->addressesEachLane();
    });
  }

  SmallVector<Value> read(KernelBuilder &kernel,
                          ArrayRef<Point> points) const override {
    auto loaded = llvm::map_to_vector(operands, [&](const ReaderPtr &operand) {
      return operand ? operand->read(kernel, points) : SmallVector<Value>();
    });
    return llvm::map_to_vector(llvm::seq(points.size()), [&](size_t slot) {
      if (kernel.isForCpu() && kernel.getLanes() > 1 && takesVectors())
        return evaluateVectors(kernel, loaded, slot);
      SmallVector<Value> lanes;
      for (unsigned lane : llvm::seq(kernel.getLanes()))
        lanes.push_back(evaluate(kernel, loaded, points, slot, lane));
      return kernel.fromLanes(lanes);
    });
  }

  void prefetch(KernelBuilder &kernel, const Point &point,
                bool comesInOrder) const override {
    for (const ReaderPtr &operand : operands)
      if (operand)
        operand->prefetch(kernel, point, comesInOrder);
  }

private:
  bool takesVectors() const {
    auto isScalar = [](Type type) { return getScalarType(type) == type; };
    auto isLane = [&](Type type) {
      return type.isInteger(1) || isScalar(type);
    };
    return llvm::all_of(body.getArgumentTypes(), isScalar) &&
           llvm::all_of(body.without_terminator(), [&](Operation &op) {
             return (isa<arith::ConstantOp>(op) ||
                     op.hasTrait<OpTrait::Vectorizable>()) &&
                    llvm::all_of(op.getResultTypes(), isLane);
           });
  }

  Value evaluateVectors(KernelBuilder &kernel,
                        ArrayRef<SmallVector<Value>> loaded,
                        size_t slot) const {
    IRMapping mapping;
    for (auto [argument, data] : llvm::zip_equal(body.getArguments(), loaded))
      if (!data.empty())
        mapping.map(argument, data[slot]);
    auto widen = [&](Value value) {
      return isa<VectorType>(value.getType()) ? value : kernel.splat(value);
    };
    ImplicitLocOpBuilder &b = kernel.getBuilder();
    for (Operation &op : body.without_terminator()) {
      auto vectors = llvm::map_to_vector(op.getOperands(), [&](Value operand) {
        return widen(mapping.lookupOrDefault(operand));
      });
      if (vectors.empty())
        b.clone(op, mapping);
      else
        mapping.map(op.getResults(), cloneOnVectors(kernel, op, vectors));
    }
    return widen(
        mapping.lookupOrDefault(body.getTerminator()->getOperand(result)));
  }

  Value evaluate(KernelBuilder &kernel, ArrayRef<SmallVector<Value>> loaded,
                 ArrayRef<Point> points, size_t slot, unsigned lane) const {
    ImplicitLocOpBuilder &b = kernel.getBuilder();
    IRMapping mapping;
    for (auto [argument, data] : llvm::zip_equal(body.getArguments(), loaded))
      if (!data.empty())
        mapping.map(argument, reinterpret(b, kernel.getLane(data[slot], lane),
                                          argument.getType()));
    for (Operation &op : body.without_terminator()) {
      const Access *axis = coordinates.lookup(&op);
      if (!axis) {
        cloneIntoKernel(kernel, op, mapping);
        continue;
      }
      Int first = axis->getOffset(points[slot]);
      mapping.map(op.getResult(0),
                  (first + lane * axis->getLaneStride()).asIndex(b));
    }
    return toScalar(
        b, mapping.lookupOrDefault(body.getTerminator()->getOperand(result)));
  }

  Block &body;
  SmallVector<ReaderPtr> operands;
  size_t result;
  /// By `linalg.index` op.
  DenseMap<Operation *, const Access *> coordinates;
};
} // namespace

Array kernels::getLoopArray(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                            OpOperand &operand, ArrayRef<Int> loops) {
  ArrayRef<AffineExpr> axes = op.getMatchingIndexingMap(&operand).getResults();
  Shape shape = getShape(b, operand.get());
  for (auto [extent, axis] : llvm::zip_equal(shape, axes))
    if (auto loop = dyn_cast<AffineDimExpr>(axis))
      extent = loops[loop.getPosition()];

  Array array = Array::get(b, operand.get(), shape);
  Shape strides(loops.size());
  for (auto [stride, axis] : llvm::zip_equal(array.strides, axes))
    if (auto loop = dyn_cast<AffineDimExpr>(axis))
      strides[loop.getPosition()] = stride;
  array.shape = Shape(loops);
  array.strides = strides;
  return array;
}

static Source fromArray(const Array &array) {
  return {[array](Space &space) { return readArray(space, array); },
          array.buffer.getScalarBytes()};
}

SmallVector<Source, 1> Source::get(Emitter &emitter, linalg::LinalgOp op,
                                   ArrayRef<Int> loops, Reports reports) {
  ImplicitLocOpBuilder &b = emitter.b;
  SmallVector<decltype(Source::makeReader)> factories;
  unsigned widest = 1;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    bool isUsed = op.payloadUsesValueFromOperand(operand);
    Source part;
    if (op.isDpsInput(operand) && getProducer(operand->get()))
      part = get(emitter, operand->get(), loops,
                 isUsed ? reports : Reports::Ahead);
    else if (isUsed && op.isScalar(operand))
      part.makeReader = [scalar = toScalar(b, operand->get())](Space &space) {
        return readElement(space, scalar);
      };
    else if (isUsed)
      part = fromArray(getLoopArray(b, op, *operand, loops));
    factories.push_back(isUsed ? part.makeReader : nullptr);
    widest = std::max(widest, part.widestScalarBytes);
  }

  return llvm::map_to_vector<1>(
      llvm::seq(op.getNumDpsInits()), [&](size_t result) {
        auto makeReader = [body = op.getBlock(), factories,
                           result](Space &space) {
          SmallVector<ReaderPtr> readers;
          for (const auto &factory : factories)
            readers.push_back(factory ? factory(space) : nullptr);
          return std::make_unique<BodyReader>(space, *body, std::move(readers),
                                              result);
        };
        return Source{makeReader, widest};
      });
}

//===----------------------------------------------------------------------===//
// Fused ops
//===----------------------------------------------------------------------===//

/// Spells the extents of `shapes` as `addressed` does, so that axes can merge.
static void respell(IndexedShapes &shapes, ArrayRef<Int> addressed) {
  auto adopt = [](Int &extent, Int other) {
    if (!extent.getConstant())
      extent = other;
  };
  for (size_t axis : llvm::seq(shapes.axis))
    adopt(shapes.table[axis], addressed[axis]);
  for (auto [axis, extent] : llvm::enumerate(shapes.index))
    adopt(extent, addressed[shapes.getAddressedAxis(axis)]);
  for (size_t back : llvm::seq(shapes.getNumInnerAxes()))
    adopt(shapes.table.rbegin()[back], addressed.rbegin()[back]);
}

/// Returns whether `consumer` is a scatter at the one index of `gather`, and
/// the row that it makes of an index picks what the index does.
static bool isAtOwnRows(GatherOp gather, Operation *consumer) {
  if (!isa<ScatterOpInterface>(consumer))
    return false;
  auto scatter = cast<IndexedOpInterface>(consumer);
  auto isPlain = [&](IndexedOpInterface op) {
    return op.getIndices().size() == 1 && !op.getPacked() &&
           op.getBatchDims() == 0 && op.getAxis() == scatter.getAxis() &&
           op.getIndices()[0] == scatter.getIndices()[0];
  };
  // A false order can hold any row.
  if (!isPlain(gather) || !isPlain(scatter) ||
      scatter.getOutOfBounds() == OutOfBounds::Clamp ||
      gather.getOutOfBounds() == OutOfBounds::Assume)
    return false;
  int64_t extent = scatter.getTableShape()[scatter.getAxis()];
  return scatter.getNoWrap() ||
         (!gather.getNoWrap() && ShapedType::isStatic(extent) &&
          gather.getTable().getType().getDimSize(gather.getAxis()) == extent);
}

static Source produce(Emitter &emitter, GatherOp op, ArrayRef<Int> shape,
                      Reports reports) {
  ImplicitLocOpBuilder &b = emitter.b;
  Addressing addressing = Addressing::check(b, op);
  checkShape(b, op, "'dest'", op.getDest(), addressing.shapes.getAddressed());
  emitIf(Bool(reports == Reports::Ahead) | (product(shape) == 0),
         [&] { emitter.emitIndexCheck(addressing); });
  addressing.isReported = reports == Reports::Ahead;
  addressing.isAtOwnRows = isAtOwnRows(op, emitter.op);
  respell(addressing.shapes, shape);
  Array table = Array::get(b, op.getTable(), addressing.shapes.table);
  return {[&b, addressing, table](Space &space) {
            return readGathered(b, space, addressing, table);
          },
          table.buffer.getScalarBytes()};
}

static Source produce(ImplicitLocOpBuilder &b, StridedSliceGradOp op,
                      ArrayRef<Int> shape) {
  SmallVector<SliceRange> ranges = checkSlices(b, op, shape);
  Array values = Array::get(b, op.getOutGrad(), getSliceShape(ranges));
  return {[=](Space &space) { return readSlice(space, values, ranges); },
          values.buffer.getScalarBytes()};
}

static Source produce(ImplicitLocOpBuilder &b, SelectGradOp op,
                      ArrayRef<Int> shape) {
  checkShape(b, op, "'out_grad'", op.getOutGrad(), shape);
  Shape condShape = checkBroadcast(b, op, "'cond'", op.getCond(), shape);
  Array cond = Array::get(b, op.getCond(), condShape).broadcastTo(shape);
  Array values = Array::get(b, op.getOutGrad(), shape);
  return {[=, wanted = op.getXGrad() != nullptr](Space &space) {
            return readWhere(space, cond, wanted, readArray(space, values));
          },
          values.buffer.getScalarBytes()};
}

Source Source::get(Emitter &emitter, Value memref, ArrayRef<Int> shape,
                   Reports reports) {
  ImplicitLocOpBuilder &b = emitter.b;
  Operation *producer = getProducer(memref);
  if (!producer)
    return fromArray(Array::get(b, memref, shape));
  return TypeSwitch<Operation *, Source>(producer)
      .Case([&](GatherOp op) { return produce(emitter, op, shape, reports); })
      .Case<StridedSliceGradOp, SelectGradOp>(
          [&](auto op) { return produce(b, op, shape); })
      .Case([&](linalg::LinalgOp op) {
        checkLoops(b, op);
        return get(emitter, op, shape, reports).front();
      });
}
