//===- AheadOfTime.cpp - Object files with a C interface ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A C function only lists its operands for `idxrtCall`, so arguments get the
// same checks as those of `idxFunctionCall`.
//
//===----------------------------------------------------------------------===//

#include "Compiler/AheadOfTime.h"

#include "ABI/RuntimeABI.h"
#include "Runtime/Core/Invocation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using mlir::idx::Signature;
using mlir::idx::Source;

bool mlir::idx::isIdentifier(StringRef name) {
  return !name.empty() && !isDigit(name.front()) &&
         all_of(name, [](char c) { return isAlnum(c) || c == '_'; });
}

static std::string getCName(const Source &source, const Signature &signature) {
  return source.prefix + "_" + signature.name;
}

//===----------------------------------------------------------------------===//
// The object file
//===----------------------------------------------------------------------===//

static Constant *addConstant(Module &module, Constant *value) {
  auto *global =
      new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, value, "idx.data");
  global->setAlignment(Align(alignof(int64_t)));
  return global;
}

template <typename Plain>
static Constant *addBytes(Module &module, ArrayRef<Plain> values) {
  StringRef bytes(reinterpret_cast<const char *>(values.data()),
                  values.size() * sizeof(Plain));
  return addConstant(module,
                     ConstantDataArray::getString(module.getContext(), bytes));
}

/// Adds an `idxrt::CompiledFunction`.
static Constant *describe(const Source &source, const Signature &signature,
                          Function &entry) {
  Module &module = *entry.getParent();
  IRBuilder<> builder(module.getContext());
  Constant *fields[] = {
      builder.getInt64(idxrt::kABIVersion),
      builder.getInt64(static_cast<int64_t>(source.target)),
      addBytes(module, ArrayRef(signature.name.data(), signature.name.size())),
      addBytes(module, ArrayRef(signature.parameters)),
      builder.getInt64(signature.parameters.size()),
      addBytes(module, ArrayRef(signature.results)),
      builder.getInt64(signature.results.size()),
      &entry};
  static_assert(sizeof(fields) == sizeof(idxrt::CompiledFunction));
  return addConstant(module, ConstantStruct::getAnon(fields));
}

static Type *getParameterType(IRBuilder<> &builder, const IdxValueType &type) {
  if (type.kind != IdxValueScalar)
    return builder.getPtrTy();
  if (type.elementType == IdxElementF32)
    return builder.getFloatTy();
  if (type.elementType == IdxElementF64)
    return builder.getDoubleTy();
  return builder.getIntNTy(idxElementTypeGetSize(type.elementType) * 8);
}

static void addCFunction(const Source &source, const Signature &signature,
                         Function &entry) {
  Module &module = *entry.getParent();
  IRBuilder<> builder(module.getContext());
  Type *pointer = builder.getPtrTy(), *status = builder.getInt32Ty();
  SmallVector<Type *> types{pointer};
  for (const idxrt::Parameter &parameter : signature.parameters)
    types.push_back(getParameterType(builder, parameter.type));
  types.append(signature.results.size(), pointer);
  Function *function = Function::Create(
      FunctionType::get(status, types, /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, getCName(source, signature), module);

  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  Value *operands =
      builder.CreateAlloca(pointer, builder.getInt32(types.size()));
  for (auto [position, argument] : enumerate(drop_begin(function->args()))) {
    Value *address = &argument;
    if (argument.getType() != pointer) {
      address = builder.CreateAlloca(argument.getType());
      builder.CreateStore(&argument, address);
    }
    builder.CreateStore(
        address, builder.CreateConstGEP1_32(pointer, operands, position));
  }
  builder.CreateRet(builder.CreateCall(
      module.getOrInsertFunction("idxrtCall", status, pointer, pointer,
                                 pointer),
      {describe(source, signature, entry), function->getArg(0), operands}));
}

Expected<mlir::idx::MachineCode>
mlir::idx::emitAheadOfTime(ModuleOp module, const Source &source,
                           ArrayRef<Signature> signatures) {
  auto exporter = [&](llvm::Module &translated,
                      ArrayRef<Function *> entries) -> llvm::Error {
    for (auto [signature, entry] : zip_equal(signatures, entries)) {
      std::string name = getCName(source, signature);
      if (!isIdentifier(name) || translated.getNamedValue(name))
        return createStringError(
            "the public function '" + signature.name +
            "' needs a C name, but '" + name + "' is " +
            (isIdentifier(name) ? "taken" : "no identifier"));
      addCFunction(source, signature, *entry);
    }
    return llvm::Error::success();
  };
  MachineCode code;
  if (llvm::Error error =
          emitObject(module, source, "generic", signatures, exporter)
              .moveInto(code.object))
    return error;
  return code;
}

//===----------------------------------------------------------------------===//
// The header
//===----------------------------------------------------------------------===//

static std::string getCType(const IdxValueType &type) {
  if (type.kind != IdxValueScalar)
    return "const IdxBuffer *";
  if (type.elementType == IdxElementI1)
    return "bool ";
  if (type.elementType == IdxElementF32)
    return "float ";
  if (type.elementType == IdxElementF64)
    return "double ";
  // C has no type for the other floats, which are passed as their bits.
  bool isSigned = *idxElementTypeGetName(type.elementType) == 'i';
  return formatv("{0}int{1}_t ", isSigned ? "" : "u",
                 idxElementTypeGetSize(type.elementType) * 8);
}

static std::string formatNumber(int64_t number) {
  return number == IDX_DYNAMIC ? "?" : std::to_string(number);
}

static std::string formatType(const IdxValueType &type) {
  std::string text;
  for (int64_t extent : ArrayRef(type.shape, type.rank))
    text += formatNumber(extent) + "x";
  text += idxElementTypeGetName(type.elementType);
  if (type.kind != IdxValueScalar)
    text = (type.kind == IdxValueTensor ? "tensor<" : "memref<") + text + ">";
  return text + (type.isWritten ? ", written" : "");
}

/// Nothing is said of dense arrays.
static std::string formatStrides(const idxrt::Parameter &parameter) {
  const IdxValueType &type = parameter.type;
  if (type.kind != IdxValueMemRef || parameter.isDense)
    return "";
  return ", strides [" +
         join(map_to_vector(ArrayRef(type.strides, type.rank), formatNumber),
              ", ") +
         "]";
}

static void declare(raw_ostream &os, const Source &source,
                    const Signature &signature) {
  std::string parameters = "IdxContext context";
  auto add = [&](const std::string &cType, const std::string &name,
                 const std::string &comment) {
    os << "/// " << name << ": " << comment << '\n';
    parameters += ",\n    " + cType + name;
  };
  for (auto [position, parameter] : enumerate(signature.parameters))
    add(getCType(parameter.type), "argument" + std::to_string(position),
        formatType(parameter.type) + formatStrides(parameter));
  for (auto [position, type] : enumerate(signature.results))
    add("IdxBuffer *", "result" + std::to_string(position), formatType(type));
  os << "IdxStatus " << getCName(source, signature) << "(\n    " << parameters
     << ");\n\n";
}

std::string mlir::idx::getHeader(const Source &source,
                                 ArrayRef<Signature> signatures) {
  std::string declarations;
  raw_string_ostream os(declarations);
  for (const Signature &signature : signatures)
    declare(os, source, signature);
  // idx-compile knows by the first sentence that it may replace the file.
  return formatv(
      R"(// Generated by idx. Link with the object file, -lidx-runtime and -lm.
//
// Each function checks its arguments, of which tensors must be dense, and queues
// its work on the context's stream. Pass the `allocation` of each result to
// idxContextFree. idxContextSynchronize returns the errors that kernels find.

#ifndef IDX_GENERATED_{0}_H
#define IDX_GENERATED_{0}_H

#include "idx-c/Buffer.h"

/// What idxContextCreate needs.
#define {1}_TARGET "{2}"

#ifdef __cplusplus
extern "C" {{
#endif

{3}#ifdef __cplusplus
}
#endif

#endif
)",
      source.prefix, StringRef(source.prefix).upper(), getName(source.target),
      declarations);
}
