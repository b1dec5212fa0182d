//===- Standalone.cpp - Code that needs no idx runtime --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op is lowered as usual, and then each op of `idx_rt` in its place is
// restated in upstream's terms.
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Standalone/Standalone.h"

#include "ABI/RuntimeABI.h"
#include "Codegen/Diagnostics.h"
#include "Conversion/IdxToGPU/Lower/GpuEmitter.h"
#include "Conversion/IdxToGPU/Lower/LowerLibraryCalls.h"
#include "Conversion/IdxToGPU/Standalone/Streams.h"
#include "Conversion/Kernels/Lower/Lower.h"
#include "Dialect/RT/RT.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// idx's own passes leave a module of this name to the host's.
static constexpr StringLiteral kModuleName = "idx_standalone_kernels";
static constexpr StringLiteral kStatusAttrName = "idx.status";
static constexpr StringLiteral kMessagesAttrName = "idx.messages";
static constexpr int64_t kStatusWords =
    sizeof(idxrt::StatusRecord) / sizeof(int64_t);

/// Returns a flat view of the memory of `source`. No op of `memref` can change
/// the type of the elements.
static Value createView(ImplicitLocOpBuilder &b, MemRefType type, Value source,
                        Int offset, Int size) {
  Type i64 = b.getI64Type();
  Int address =
      getBaseAddress(b, source) + offset * (type.getElementTypeBitWidth() / 8);
  Value pointer = LLVM::IntToPtrOp::create(
      b, b.getType<LLVM::LLVMPointerType>(), address.materialize(b, i64));
  Value fields[] = {pointer, pointer, Int(0).materialize(b, i64),
                    size.materialize(b, i64), Int(1).materialize(b, i64)};
  Value descriptor = MemRefDescriptor::pack(
      b, b.getLoc(), LLVMTypeConverter(b.getContext()), type, fields);
  return UnrealizedConversionCastOp::create(b, type, descriptor).getResult(0);
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

static void expand(rt::AtomicAddOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value data = op.getValue();
  auto kind = isa<FloatType>(getElementTypeOrSelf(data))
                  ? arith::AtomicRMWKind::addf
                  : arith::AtomicRMWKind::addi;
  auto vector = dyn_cast<VectorType>(data.getType());
  for (int64_t lane : llvm::seq(vector ? vector.getNumElements() : 1)) {
    Value term = vector ? vector::ExtractOp::create(b, data, lane) : data;
    memref::AtomicRMWOp::create(b, kind, term, op.getBase(),
                                (Int(b, op.getIndex()) + lane).asIndex(b));
  }
  op.erase();
}

static void expand(rt::FenceOp op) {
  OpBuilder builder(op);
  LLVM::FenceOp::create(builder, op.getLoc(), LLVM::AtomicOrdering::acq_rel,
                        /*syncscope=*/"device");
  op.erase();
}

//===----------------------------------------------------------------------===//
// Host code
//===----------------------------------------------------------------------===//

namespace {
class StandaloneLowering {
public:
  StandaloneLowering(Operation *op, const PlannerOptions &options,
                     bool printsPlans)
      : op(op), before(op->getPrevNode()),
        parent(op->getParentOfType<ModuleOp>()), b(op->getLoc(), op),
        module(parent, kModuleName),
        lowering{op, b, module, options, printsPlans} {}

  /// `status` may be null.
  void emit(Value status, RewriterBase &rewriter);

private:
  /// Returns the ops that have been put in front of the op.
  SmallVector<Operation *> getEmitted() const {
    auto first =
        before ? std::next(before->getIterator()) : op->getBlock()->begin();
    return llvm::to_vector(
        llvm::make_pointer_range(llvm::make_range(first, op->getIterator())));
  }

  template <typename Op>
  SmallVector<Op> findEmitted() const {
    SmallVector<Op> found;
    for (Operation *outer : getEmitted())
      outer->walk([&](Op inner) { found.push_back(inner); });
    return found;
  }

  /// Replaces each emitted `Op` with what `create` gives in its place.
  template <typename Op>
  void replaceEach(function_ref<Value(Op)> create) {
    OpBuilder::InsertionGuard guard(b);
    for (Op old : findEmitted<Op>()) {
      b.setInsertionPoint(old);
      old.replaceAllUsesWith(create(old));
      old.erase();
    }
  }

  void launchOneThread(StringRef name, function_ref<void(Kernel &)> body) {
    LaunchShape shape;
    shape.threads = 1;
    lowering.launch(name, shape, {/*indexBits=*/32, /*lanes=*/1}, 1, body);
  }

  Value emitAssertedStatus();
  Value numberMessage(rt::MessageOp message);

  Operation *op;
  Operation *before;
  ModuleOp parent;
  ImplicitLocOpBuilder b;
  KernelModule module;
  Lowering lowering;
};
} // namespace

/// Returns a status buffer for the op alone, of which an error fails an
/// assertion on the device.
Value StandaloneLowering::emitAssertedStatus() {
  b.setInsertionPoint(getEmitted().front());
  Buffer status = Buffer::allocate(b, b.getI64Type(), kStatusWords);
  status.clear(b);
  b.setInsertionPoint(op);
  launchOneThread("assert", [&](Kernel &kernel) {
    cf::AssertOp::create(b, (kernel.loadInt(status, 0) == 0).materialize(b),
                         getMessagePrefix(op) +
                             "has a bad index or a false promise");
  });
  status.free(b);
  return status.memref;
}

Value StandaloneLowering::numberMessage(rt::MessageOp message) {
  SmallVector<Attribute> known;
  if (auto listed = parent->getAttrOfType<ArrayAttr>(kMessagesAttrName))
    known.assign(listed.begin(), listed.end());
  int64_t number = llvm::find(known, message.getMessageAttr()) - known.begin();
  if (number == llvm::size(known))
    known.push_back(message.getMessageAttr());
  parent->setAttr(kMessagesAttrName, b.getArrayAttr(known));
  return Int(number).materialize(b, b.getI64Type());
}

void StandaloneLowering::emit(Value status, RewriterBase &rewriter) {
  Stream stream(op);
  GpuEmitter emitter(lowering);
  emitWithAssertions(b, [&] { lowerIdxOp(emitter); });
  if (!status && !findEmitted<rt::StatusOp>().empty())
    status = emitAssertedStatus();
  lowerLibraryCalls(getEmitted(), module, lowering.options);
  if (op->getPrevNode() == before ||
      !isa<gpu::AsyncOpInterface>(op->getPrevNode()))
    launchOneThread("end", [](Kernel &) {});

  auto viewStatus = [&](auto word) {
    return createView(b, word.getType(), status, 0,
                      word.getType().getDimSize(0));
  };
  replaceEach<rt::StatusOp>(viewStatus);
  // Setting the count of errors to 1 does no harm.
  replaceEach<rt::AlarmOp>(viewStatus);
  replaceEach<rt::MessageOp>(
      [&](rt::MessageOp message) { return numberMessage(message); });
  replaceEach<rt::ViewOp>([&](rt::ViewOp view) {
    return createView(b, view.getType(), view.getSource(),
                      {b, view.getOffset()}, {b, view.getSize()});
  });

  SymbolTableCollection symbols;
  for (auto launch : findEmitted<gpu::LaunchFuncOp>()) {
    Operation *kernel = symbols.lookupSymbolIn(parent, launch.getKernel());
    kernel->walk([](rt::AtomicAddOp add) { expand(add); });
    kernel->walk([](rt::FenceOp fence) { expand(fence); });
  }
  stream.enqueue(getEmitted(), rewriter);
}

/// Returns the argument that takes the errors of `op`, or null if there is
/// none.
static FailureOr<Value> findStatus(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  if (!function)
    return Value();
  for (BlockArgument argument : function.getArguments()) {
    if (!function.getArgAttr(argument.getArgNumber(), kStatusAttrName))
      continue;
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (type && type.getShape() == ArrayRef(kStatusWords) &&
        type.getElementType().isSignlessInteger(64) &&
        type.getLayout().isIdentity())
      return Value(argument);
    return emitError(argument.getLoc())
           << "the argument with '" << kStatusAttrName
           << "' must be a dense memref of " << kStatusWords << " i64, but is "
           << argument.getType();
  }
  return Value();
}

LogicalResult kernels::lowerStandalone(Operation *op,
                                       const PlannerOptions &options,
                                       bool printsPlans,
                                       RewriterBase &rewriter) {
  FailureOr<Value> status = findStatus(op);
  if (failed(status))
    return failure();
  StandaloneLowering(op, options, printsPlans)
      .emit(status.value_or(Value()), rewriter);
  rewriter.eraseOp(op);
  return success();
}
