//===- Ops.cpp - C API to call the ops without writing IR -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx-c/Ops.h"

#include "Frontend/ElementKinds.h"
#include "Frontend/Planners.h"
#include "Frontend/Variants.h"
#include "Runtime/Core/Arguments.h"
#include "Runtime/Core/Context.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::idx::frontend;
using idxrt::publishNull;
using Role = Array::Role;

static IdxStatus publish(Error error) {
  IdxStatus status = IdxStatusOk;
  llvm::handleAllErrors(std::move(error), [&](const CallError &failure) {
    status = idxrt::publish({failure.getStatus(), failure.message()});
  });
  return status;
}

/// Returns the failure of another function of the C API, if any.
static Error takeFailure(IdxStatus status) {
  if (status == IdxStatusOk)
    return Error::success();
  return llvm::make_error<CallError>(status, idxGetLastError());
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

const char *idxElementTypeGetNumPyName(int32_t elementType) {
  return getNumPyName(elementType);
}

/// Returns a buffer without data or strides.
static IdxBuffer describe(const Array &array) {
  IdxBuffer buffer{};
  buffer.elementType = array.element;
  buffer.rank = array.shape.size();
  llvm::copy(array.shape, buffer.shape);
  return buffer;
}

static IdxBuffer describeDense(const Array &array) {
  IdxBuffer buffer = describe(array);
  llvm::copy(idxrt::getDenseStrides(buffer), buffer.strides);
  return buffer;
}

static IdxStatus infer(const IdxOp *op, const IdxBuffer *operands,
                       size_t numOperands, IdxBuffer *results,
                       size_t *numResults, const PlanOptions &options) {
  if (!op || !numResults)
    return publishNull(op ? "numResults" : "op");
  if (!operands && numOperands != 0)
    return publishNull("operands");
  if (!results && *numResults != 0)
    return publishNull("results");
  CallPlan plan;
  if (Error error = planCall(*op, {operands, numOperands}, options, plan))
    return publish(std::move(error));

  auto arrays = plan.getArrays(Role::Result);
  size_t room = std::exchange(*numResults, llvm::range_size(arrays));
  if (room < *numResults)
    return publish(refuse(IdxStatusInvalidArgument,
                          "'{0}' has {1} results, but there is room for {2}",
                          plan.name, *numResults, room));
  llvm::transform(arrays, results,
                  options.assumeEqual ? describe : describeDense);
  return IdxStatusOk;
}

IdxStatus idxOpInferResults(const IdxOp *op, const IdxBuffer *operands,
                            size_t numOperands, IdxBuffer *results,
                            size_t *numResults) {
  return infer(op, operands, numOperands, results, numResults, {});
}

IdxStatus idxOpInferSymbolicResults(const IdxOp *op, const IdxBuffer *operands,
                                    size_t numOperands, IdxBuffer *results,
                                    size_t *numResults,
                                    IdxEqualityVisitor visit, void *userData) {
  auto assumeEqual = [&](StringRef name, int64_t extent, int64_t wanted) {
    if (visit)
      visit(name.str().c_str(), extent, wanted, userData);
  };
  return infer(op, operands, numOperands, results, numResults, {assumeEqual});
}

//===----------------------------------------------------------------------===//
// Creating calls
//===----------------------------------------------------------------------===//

struct IdxOpaqueCall {
  SharedProgram program;
  IdxFunction function = nullptr;
  SmallVector<Array, 0> operands;
  SmallVector<Array, 0> results;
  SmallVector<IdxBuffer, 0> resultBuffers;
  SmallVector<int64_t> scalars;
};

static Expected<SharedProgram> compile(StringRef source, StringRef name,
                                       const char *target,
                                       const char *cacheDirectory) {
  IdxProgram program = nullptr;
  IdxStatus status = idxProgramCompileWithCache(
      source.data(), source.size(), ("idx." + name).str().c_str(), target,
      /*options=*/nullptr, cacheDirectory, &program);
  if (status == IdxStatusOk)
    return SharedProgram(program, idxProgramDestroy);
  // That is how LLVM prints the location that the ops do not have.
  return llvm::make_error<CallError>(
      status,
      llvm::join(llvm::split(idxGetLastError(), "<unknown>:0: error: "), ""));
}

/// Runs `action` with the GPU of `context`, if any, as the current one, whose
/// chip the compiler takes. `action` gets its ordinal.
static Error onGpu(IdxContext context, function_ref<Error(int)> action) {
  if (idxrt::unwrap(context)->getTarget() != idxrt::Target::Cuda)
    return action(0);
  IdxStatus status = IdxStatusOk;
  auto body = [&] {
    int device = 0;
    status = idxCudaGetCurrentDevice(&device);
    if (status == IdxStatusOk)
      status = publish(action(device));
  };
  IdxStatus ran = idxContextRun(
      context, [](void *self) { (*static_cast<decltype(body) *>(self))(); },
      &body);
  return takeFailure(ran != IdxStatusOk ? ran : status);
}

static Error create(const IdxOp &op, ArrayRef<IdxBuffer> operands,
                    IdxContext context, const char *cacheDirectory,
                    IdxOpaqueCall &call) {
  idxrt::Target target = idxrt::unwrap(context)->getTarget();
  PlanOptions options;
  // On the host, a broken promise would take the caller's process down.
  options.checksAssumedIndices = isHost(target);
  CallPlan plan;
  if (Error error = planCall(op, operands, options, plan))
    return error;

  Variant variant;
  auto compileForTarget = [&](StringRef source) {
    return compile(source, plan.name, getName(target), cacheDirectory);
  };
  if (Error error = onGpu(context, [&](int device) {
        std::string place = llvm::formatv("{0}:{1}", getName(target), device);
        return getVariant(plan, place, compileForTarget).moveInto(variant);
      }))
    return error;

  call.program = variant.program;
  call.function = idxProgramGetFunction(call.program.get(), 0);
  call.scalars = plan.getScalarArguments(variant.known);
  llvm::append_range(call.operands, plan.getArrays(Role::Operand));
  llvm::append_range(call.results, plan.getArrays(Role::Result));
  llvm::transform(call.results, std::back_inserter(call.resultBuffers),
                  describeDense);
  return Error::success();
}

IdxStatus idxCallCreate(const IdxOp *op, const IdxBuffer *operands,
                        size_t numOperands, IdxContext context,
                        const char *cacheDirectory, IdxCall *call) {
  if (!call)
    return publishNull("call");
  *call = nullptr;
  if (!op || !context)
    return publishNull(op ? "context" : "op");
  if (!operands && numOperands != 0)
    return publishNull("operands");
  auto result = std::make_unique<IdxOpaqueCall>();
  if (Error error = create(*op, {operands, numOperands}, context,
                           cacheDirectory, *result))
    return publish(std::move(error));
  *call = result.release();
  return IdxStatusOk;
}

void idxCallDestroy(IdxCall call) { delete call; }

void idxCallForgetPrograms() { forgetVariants(); }

size_t idxCallGetNumResults(IdxCall call) {
  return call ? call->results.size() : 0;
}

const IdxBuffer *idxCallGetResult(IdxCall call, size_t position) {
  if (position >= idxCallGetNumResults(call))
    return nullptr;
  return &call->resultBuffers[position];
}

IdxProgram idxCallGetProgram(IdxCall call) {
  return call ? call->program.get() : nullptr;
}

//===----------------------------------------------------------------------===//
// Running calls
//===----------------------------------------------------------------------===//

/// A program may take other shapes than its call, but only by chance.
static Error checkBuffer(const Array &array, const IdxBuffer &buffer) {
  const char *reason = array.role == Role::Result
                           ? "that of the result"
                           : "for which the call was created";
  if (buffer.elementType != array.element) {
    const char *found = getNumPyName(buffer.elementType);
    return refuse(IdxStatusTypeError,
                  "{0} must have the element type {1}, {2}, but has {3}",
                  quote(array), getNumPyName(array.element), reason,
                  found ? found : "an unknown one");
  }
  if (buffer.rank < 0 || buffer.rank > IDX_MAX_RANK)
    return refuse(IdxStatusShapeError, "{0} must have rank {1}, but has {2}",
                  quote(array), array.shape.size(), buffer.rank);
  ArrayRef<int64_t> shape(buffer.shape, buffer.rank);
  if (shape != ArrayRef(array.shape))
    return refuse(IdxStatusShapeError,
                  "{0} must have the shape {1}, {2}, but has {3}", quote(array),
                  formatTuple(array.shape), reason, formatTuple(shape));
  return Error::success();
}

static bool isSameMemory(const IdxBuffer &lhs, const IdxBuffer &rhs) {
  for (int axis = 0; axis < lhs.rank; ++axis)
    if (idxrt::strideMatters(lhs, axis) &&
        lhs.strides[axis] != rhs.strides[axis])
      return false;
  return lhs.data == rhs.data || idxrt::isEmpty(lhs);
}

/// Lists the arguments of the function of `call`.
static Error bind(IdxOpaqueCall &call, ArrayRef<IdxBuffer> operands,
                  ArrayRef<IdxBuffer> results,
                  SmallVectorImpl<IdxBuffer> &arguments) {
  if (operands.size() != call.operands.size() ||
      results.size() != call.results.size())
    return refuse(IdxStatusInvalidArgument,
                  "the call has {0} operands and {1} results, but got {2} and "
                  "{3}",
                  call.operands.size(), call.results.size(), operands.size(),
                  results.size());
  for (auto [array, buffer] : llvm::zip_equal(call.operands, operands)) {
    if (Error error = checkBuffer(array, buffer))
      return error;
    if (!array.isOverwritten)
      arguments.push_back(buffer);
    else if (!isSameMemory(buffer, results.front()))
      return refuse(IdxStatusInvalidArgument,
                    "with 'inPlace', the result must have the data and strides "
                    "of {0}, but has others",
                    quote(array));
  }
  for (auto [array, buffer] : llvm::zip_equal(call.results, results)) {
    if (Error error = checkBuffer(array, buffer))
      return error;
    arguments.push_back(buffer);
  }
  for (int64_t &scalar : call.scalars)
    arguments.push_back({&scalar, IdxElementI64, 0, {}, {}, nullptr});
  return Error::success();
}

/// Checks the arguments that a run and its query share, and lists the
/// function's.
static IdxStatus prepare(IdxCall call, const IdxBuffer *operands,
                         size_t numOperands, const IdxBuffer *results,
                         size_t numResults,
                         SmallVectorImpl<IdxBuffer> &arguments) {
  if (!call)
    return publishNull("call");
  if (!operands && numOperands != 0)
    return publishNull("operands");
  if (!results && numResults != 0)
    return publishNull("results");
  return publish(
      bind(*call, {operands, numOperands}, {results, numResults}, arguments));
}

IdxStatus idxCallRun(IdxCall call, IdxContext context,
                     const IdxBuffer *operands, size_t numOperands,
                     const IdxBuffer *results, size_t numResults) {
  SmallVector<IdxBuffer, 8> arguments;
  if (IdxStatus status =
          prepare(call, operands, numOperands, results, numResults, arguments))
    return status;
  if (context && idxrt::unwrap(context)->getTarget() == idxrt::Target::Cpu)
    for (const IdxBuffer &result : ArrayRef(results, numResults))
      if (idxrt::isDense(result))
        idxrt::unwrap(context)->getDevice().prepare(
            result.data,
            idxElementTypeGetSize(result.elementType) *
                llvm::product_of(ArrayRef(result.shape, result.rank)));
  SmallVector<IdxBuffer, 2> returned(numResults);
  if (IdxStatus status =
          idxFunctionCall(call->function, context, arguments.data(),
                          arguments.size(), returned.data(), returned.size()))
    return status;
  for (const IdxBuffer &result : returned)
    if (result.allocation)
      return publish(
          refuse(IdxStatusCompileError, "a result was not computed in place"));
  return IdxStatusOk;
}

IdxStatus idxCallGetScratchSize(IdxCall call, IdxContext context,
                                const IdxBuffer *operands, size_t numOperands,
                                const IdxBuffer *results, size_t numResults,
                                size_t *size) {
  SmallVector<IdxBuffer, 8> arguments;
  if (IdxStatus status =
          prepare(call, operands, numOperands, results, numResults, arguments))
    return status;
  return idxFunctionGetScratchSize(call->function, context, arguments.data(),
                                   arguments.size(), size);
}
