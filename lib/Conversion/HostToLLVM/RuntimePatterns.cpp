//===- RuntimePatterns.cpp - Ops that become runtime calls ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/RuntimePatterns.h"

#include "ABI/RuntimeABI.h"
#include "Dialect/RT/RT.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::idx;

namespace {
/// Lowers one op. Each `lower` returns the value that replaces it, if any.
class OpLowering {
public:
  OpLowering(Location loc, OpBuilder &builder,
             const LLVMTypeConverter &converter, RuntimeCalls &runtime,
             const KernelImages &images)
      : b(loc, builder), converter(converter), runtime(runtime), images(images),
        pointerType(b.getType<LLVM::LLVMPointerType>()) {}

  //===--------------------------------------------------------------------===//
  // Memory
  //===--------------------------------------------------------------------===//

  Value lower(memref::AllocOp op, memref::AllocOp::Adaptor adaptor) {
    return allocate(op.getType(), adaptor.getDynamicSizes(),
                    op->hasAttr(rt::kHostAttrName));
  }

  Value lower(gpu::AllocOp op, gpu::AllocOp::Adaptor adaptor) {
    return allocate(op.getType(), adaptor.getDynamicSizes());
  }

  Value lower(memref::DeallocOp, memref::DeallocOp::Adaptor adaptor) {
    return free(adaptor.getMemref());
  }

  Value lower(gpu::DeallocOp, gpu::DeallocOp::Adaptor adaptor) {
    return free(adaptor.getMemref());
  }

  Value lower(rt::ViewOp op, rt::ViewOp::Adaptor adaptor) {
    MemRefType type = op.getType();
    Value start =
        LLVM::GEPOp::create(b, pointerType, type.getElementType(),
                            getData(adaptor.getSource()), adaptor.getOffset());
    return describe(type, start, adaptor.getSize());
  }

  Value lower(rt::ClearOp op, rt::ClearOp::Adaptor adaptor) {
    Value size = LLVM::MulOp::create(b, getElementSize(op.getArray().getType()),
                                     getSize(adaptor.getArray()));
    return call("idxrtClear", {getData(adaptor.getArray()), size});
  }

  Value lower(rt::UploadOp op, rt::UploadOp::Adaptor adaptor) {
    MemRefType type = op.getHost().getType();
    Value size = LLVM::MulOp::create(b, getElementSize(type),
                                     getConstant(type.getNumElements()));
    return call("idxrtUpload", {getData(adaptor.getHost()),
                                getData(adaptor.getDevice()), size});
  }

  //===--------------------------------------------------------------------===//
  // Errors
  //===--------------------------------------------------------------------===//

  Value lower(rt::ShapeErrorOp op, rt::ShapeErrorOp::Adaptor adaptor) {
    return call("idxrtShapeError",
                {runtime.getString(b, op.getMessage()),
                 runtime.storeWords(b, adaptor.getValues())});
  }

  Value lower(rt::IndexErrorOp op, rt::IndexErrorOp::Adaptor adaptor) {
    return call("idxrtIndexError",
                {runtime.getString(b, op.getMessage()),
                 runtime.storeWords(b, adaptor.getValues())});
  }

  Value lower(rt::StatusOp op, rt::StatusOp::Adaptor) {
    return describe(op.getType(), call("idxrtGetStatus", {}, pointerType),
                    getConstant(op.getType().getDimSize(0)));
  }

  Value lower(rt::AlarmOp op, rt::AlarmOp::Adaptor) {
    return describe(op.getType(), call("idxrtGetAlarm", {}, pointerType),
                    getConstant(1));
  }

  Value lower(rt::MessageOp op, rt::MessageOp::Adaptor) {
    return call("idxrtInternMessage",
                {runtime.getString(b, op.getMessage()),
                 getConstant(op.getIsShapeError())},
                b.getI64Type());
  }

  //===--------------------------------------------------------------------===//
  // Library calls and kernels
  //===--------------------------------------------------------------------===//

  Value lower(rt::SortRowsOp op, rt::SortRowsOp::Adaptor adaptor) {
    Value values = op.getValues() ? getData(adaptor.getValues())
                                  : LLVM::ZeroOp::create(b, pointerType);
    return call(
        "idxrtSortRows",
        {getData(adaptor.getKeys()), values, getData(adaptor.getSortedKeys()),
         getData(adaptor.getSortedValues()), getSize(adaptor.getKeys()),
         getElementSize(op.getKeys().getType()),
         getElementSize(op.getSortedValues().getType()), adaptor.getBits(),
         getData(adaptor.getZeros()), getSize(adaptor.getZeros()),
         adaptor.getNumRuns(), getConstant(op.getMayReuse())});
  }

  Value lower(rt::NonZeroOp, rt::NonZeroOp::Adaptor adaptor) {
    return call("idxrtNonZero",
                {getData(adaptor.getFlags()), getData(adaptor.getList()),
                 getSize(adaptor.getFlags())});
  }

  Value lower(gpu::LaunchFuncOp op, gpu::LaunchFuncOp::Adaptor adaptor) {
    StringAttr module = op.getKernelModuleName();
    StringRef name = op.getKernelName();
    SmallVector<Value> parameters = converter.promoteOperands(
        b.getLoc(), op.getKernelOperands(), adaptor.getKernelOperands(), b);
    Value sharedBytes = adaptor.getDynamicSharedMemorySize();
    sharedBytes = sharedBytes
                      ? LLVM::ZExtOp::create(b, b.getI64Type(), sharedBytes)
                      : getConstant(0);
    return call(
        "idxrtLaunch",
        {runtime.getString(b, images.at(module)),
         runtime.getSlot(b, module, idxrt::kLibrarySuffix),
         runtime.getString(b, name),
         runtime.getSlot(b, (module.getValue() + "::" + name).str(), "_kernel"),
         adaptor.getGridSizeX(), adaptor.getBlockSizeX(), sharedBytes,
         getConstant(op->hasAttr(rt::kStartsEarlyAttrName)),
         runtime.storePointersTo(b, parameters)});
  }

  Value lower(rt::SimulateOp op, rt::SimulateOp::Adaptor adaptor) {
    SmallVector<Value> parameters = converter.promoteOperands(
        b.getLoc(), op.getArguments(), adaptor.getArguments(), b);
    LLVM::LLVMFuncOp thunk =
        createThunk(op.getKernelAttr(), /*numWords=*/4, parameters);
    return call("idxrtSimulate",
                {LLVM::AddressOfOp::create(b, thunk),
                 runtime.getString(b, op.getKernel()), adaptor.getBlocks(),
                 adaptor.getThreads(), adaptor.getSharedBytes(),
                 getConstant(op.getCooperative()),
                 runtime.storePointersTo(b, parameters)});
  }

  Value lower(rt::RunTasksOp op, rt::RunTasksOp::Adaptor adaptor) {
    SmallVector<Value> parameters = converter.promoteOperands(
        b.getLoc(), op.getArguments(), adaptor.getArguments(), b);
    LLVM::LLVMFuncOp thunk =
        createThunk(op.getTaskAttr(), /*numWords=*/1, parameters);
    return call("idxrtRunTasks",
                {LLVM::AddressOfOp::create(b, thunk), adaptor.getCount(),
                 runtime.storePointersTo(b, parameters)});
  }

  Value lower(rt::XpuCallOp op, rt::XpuCallOp::Adaptor adaptor) {
    auto next = adaptor.getValues().begin();
    auto getWord = [&](int64_t number) {
      return ShapedType::isDynamic(number) ? *next++ : getConstant(number);
    };
    auto arguments = llvm::map_to_vector(op.getScalars(), getWord);
    // All lists go into one array, so their addresses come last.
    SmallVector<Value> words;
    SmallVector<std::pair<size_t, size_t>> listStarts;
    for (Attribute argument : op.getArguments()) {
      if (auto list = dyn_cast<DenseI64ArrayAttr>(argument)) {
        listStarts.emplace_back(arguments.size(), words.size());
        arguments.emplace_back();
        words.push_back(getConstant(list.size()));
        for (int64_t number : list.asArrayRef())
          words.push_back(getWord(number));
      } else if (auto text = dyn_cast<StringAttr>(argument)) {
        arguments.push_back(runtime.getString(b, text));
      } else {
        arguments.push_back(getWord(cast<IntegerAttr>(argument).getInt()));
      }
    }
    Value lists = words.empty() ? Value() : runtime.storeWords(b, words);
    for (auto [position, start] : listStarts)
      arguments[position] = getWordAddress(b, lists, start);
    return call(op.getSymbolName(), arguments,
                op.getResult() ? b.getI64Type() : Type());
  }

  Value lower(rt::BarrierOp, rt::BarrierOp::Adaptor) {
    return call("idxrtBarrier", {});
  }

  Value lower(rt::SharedMemoryOp op, rt::SharedMemoryOp::Adaptor) {
    Value size = runtime.storeWords(b, getConstant(0));
    Value data = call("idxrtGetSharedMemory", size, pointerType);
    return describe(op.getType(), data,
                    Value(LLVM::LoadOp::create(b, b.getI64Type(), size)));
  }

  Value lower(rt::CheckAccessOp op, rt::CheckAccessOp::Adaptor adaptor) {
    Value isLegal =
        call("idxrtCheckAccess",
             {getData(adaptor.getBase()), getSize(adaptor.getBase()),
              getElementSize(op.getBase().getType()), adaptor.getIndex(),
              getConstant(op.getCount()), getConstant(op.getAlignment())},
             b.getI32Type());
    return LLVM::TruncOp::create(b, b.getI1Type(), isLegal);
  }

  Value lower(rt::ClaimOp, rt::ClaimOp::Adaptor adaptor) {
    Value isNew = call("idxrtClaim", adaptor.getNumber(), b.getI32Type());
    return LLVM::TruncOp::create(b, b.getI1Type(), isNew);
  }

private:
  Value call(StringRef name, ValueRange arguments, Type resultType = {}) {
    return runtime.call(b, name, arguments, resultType);
  }

  Value getConstant(int64_t value) {
    return LLVM::ConstantOp::create(b, b.getI64Type(), value);
  }

  Value getData(Value descriptor) {
    return MemRefDescriptor(descriptor).alignedPtr(b, b.getLoc());
  }

  Value getSize(Value descriptor) {
    return MemRefDescriptor(descriptor).size(b, b.getLoc(), 0);
  }

  Value getElementSize(MemRefType type) {
    Value second = LLVM::GEPOp::create(
        b, pointerType, converter.convertType(type.getElementType()),
        LLVM::ZeroOp::create(b, pointerType), ArrayRef<LLVM::GEPArg>{1});
    return LLVM::PtrToIntOp::create(b, b.getI64Type(), second);
  }

  /// Returns the descriptor of a dense memref.
  Value describe(MemRefType type, Value data, ValueRange sizes) {
    Location loc = b.getLoc();
    auto descriptor =
        MemRefDescriptor::poison(b, loc, converter.convertType(type));
    descriptor.setAllocatedPtr(b, loc, data);
    descriptor.setAlignedPtr(b, loc, data);
    descriptor.setConstantOffset(b, loc, 0);
    Value stride = getConstant(1);
    for (unsigned axis = sizes.size(); axis-- > 0;) {
      descriptor.setSize(b, loc, axis, sizes[axis]);
      descriptor.setStride(b, loc, axis, stride);
      if (axis > 0)
        stride = LLVM::MulOp::create(b, stride, sizes[axis]);
    }
    return descriptor;
  }

  Value allocate(MemRefType type, ValueRange dynamicSizes,
                 bool isOnHost = false) {
    auto next = dynamicSizes.begin();
    auto sizes = llvm::map_to_vector(type.getShape(), [&](int64_t extent) {
      return ShapedType::isDynamic(extent) ? *next++ : getConstant(extent);
    });
    Value data = call(isOnHost ? "idxrtAllocateOnHost" : "idxrtAllocate",
                      {getElementSize(type), getConstant(type.getRank()),
                       runtime.storeWords(b, sizes)},
                      pointerType);
    return describe(type, data, sizes);
  }

  Value free(Value descriptor) {
    return call("idxrtFree",
                MemRefDescriptor(descriptor).allocatedPtr(b, b.getLoc()));
  }

  /// Creates the `SimulatedKernel` or `TaskFunction` that passes its first
  /// `numWords` arguments on to `kernel`, and unpacks the parameters.
  LLVM::LLVMFuncOp createThunk(FlatSymbolRefAttr kernel, size_t numWords,
                               ValueRange parameters) {
    SmallVector<Type> types(numWords, b.getI64Type());
    types.push_back(pointerType);
    LLVM::LLVMFuncOp thunk = runtime.addFunction(
        b.getLoc(),
        LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), types));
    ImplicitLocOpBuilder inner(b.getLoc(), b.getContext());
    inner.setInsertionPointToStart(thunk.addEntryBlock(inner));
    SmallVector<Value> arguments(thunk.getArguments());
    Value pointers = arguments.pop_back_val();
    for (auto [position, type] : llvm::enumerate(parameters.getTypes())) {
      Value address = LLVM::LoadOp::create(
          inner, pointerType, getWordAddress(inner, pointers, position));
      arguments.push_back(LLVM::LoadOp::create(inner, type, address));
    }
    LLVM::CallOp::create(inner, TypeRange(), kernel, arguments);
    LLVM::ReturnOp::create(inner, ValueRange());
    return thunk;
  }

  ImplicitLocOpBuilder b;
  const LLVMTypeConverter &converter;
  RuntimeCalls &runtime;
  const KernelImages &images;
  Type pointerType;
};

template <typename Op>
struct RuntimePattern : ConvertOpToLLVMPattern<Op> {
  /// The benefit outranks upstream's patterns, which call malloc and free.
  RuntimePattern(const LLVMTypeConverter &converter, RuntimeCalls &runtime,
                 const KernelImages &images)
      : ConvertOpToLLVMPattern<Op>(converter, /*benefit=*/2), runtime(runtime),
        images(images) {}

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value result = OpLowering(op.getLoc(), rewriter, *this->getTypeConverter(),
                              runtime, images)
                       .lower(op, adaptor);
    if (result)
      rewriter.replaceOp(op, result);
    else
      rewriter.eraseOp(op);
    return success();
  }

  RuntimeCalls &runtime;
  const KernelImages &images;
};
} // namespace

template <typename... Ops, typename... Arguments>
static void addPatterns(RewritePatternSet &patterns, Arguments &...arguments) {
  patterns.add<RuntimePattern<Ops>...>(arguments...);
}

void idx::populateRuntimePatterns(const LLVMTypeConverter &converter,
                                  RuntimeCalls &runtime,
                                  const KernelImages &images,
                                  RewritePatternSet &patterns) {
  addPatterns<gpu::AllocOp, gpu::DeallocOp, gpu::LaunchFuncOp, memref::AllocOp,
              memref::DeallocOp, rt::AlarmOp, rt::BarrierOp, rt::CheckAccessOp,
              rt::ClaimOp, rt::ClearOp, rt::IndexErrorOp, rt::MessageOp,
              rt::NonZeroOp, rt::RunTasksOp, rt::ShapeErrorOp,
              rt::SharedMemoryOp, rt::SimulateOp, rt::SortRowsOp, rt::StatusOp,
              rt::UploadOp, rt::ViewOp, rt::XpuCallOp>(patterns, converter,
                                                       runtime, images);
}
