//===- MachineCode.cpp - A lowered module as an object file ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MachineCode.h"

#include "Runtime/ABI.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir::idx;
using namespace llvm;

/// Stores each field of `value` in a word of its own, from `next` on.
static void storeWords(IRBuilder<> &builder, Value *value, Value *words,
                       unsigned &next) {
  Type *type = value->getType();
  if (!type->isAggregateType()) {
    builder.CreateStore(
        value, builder.CreateConstGEP1_32(builder.getInt64Ty(), words, next++));
    return;
  }
  unsigned count = type->isStructTy() ? type->getStructNumElements()
                                      : type->getArrayNumElements();
  for (unsigned field : seq(count))
    storeWords(builder, builder.CreateExtractValue(value, field), words, next);
}

/// Adds an `Executable::Entry` that calls `function`.
static void addEntry(Function &function, StringRef name) {
  IRBuilder<> builder(function.getContext());
  Type *pointer = builder.getPtrTy();
  Function *entry = Function::Create(
      FunctionType::get(builder.getVoidTy(), {pointer, pointer}, false),
      GlobalValue::ExternalLinkage, name, function.getParent());
  builder.SetInsertPoint(BasicBlock::Create(builder.getContext(), "", entry));

  SmallVector<Value *> arguments;
  for (Argument &parameter : function.args())
    arguments.push_back(builder.CreateLoad(
        parameter.getType(),
        builder.CreateConstGEP1_32(builder.getInt64Ty(), entry->getArg(0),
                                   parameter.getArgNo())));
  Value *result = builder.CreateCall(&function, arguments);
  unsigned next = 0;
  if (!result->getType()->isVoidTy())
    storeWords(builder, result, entry->getArg(1), next);
  builder.CreateRetVoid();

  // The user's name could be that of a C library function that LLVM calls.
  function.setLinkage(GlobalValue::InternalLinkage);
  function.setName("idx.function." + function.getName());
}

Expected<orc::JITTargetMachineBuilder> mlir::idx::detectHost() {
  static const bool lacksTarget =
      InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
  if (lacksTarget)
    return createStringError("LLVM cannot compile for this processor");
  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  // These would convert to bf16 by an instruction that drops subnormals.
  if (host->getTargetTriple().isX86())
    host->addFeatures({"-avx512bf16", "-avxneconvert"});
  host->setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
  return host;
}

Expected<MachineCode> MachineCode::emit(ModuleOp module,
                                        ArrayRef<StringRef> functions,
                                        bool optimize) {
  auto host = detectHost();
  if (!host)
    return host.takeError();
  host->setCodeGenOptLevel(optimize ? CodeGenOptLevel::Less
                                    : CodeGenOptLevel::None);
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();

  LLVMContext context;
  std::unique_ptr<Module> translated = translateModuleToLLVMIR(module, context);
  if (!translated)
    return createStringError("the module does not translate to LLVM IR");
  translated->setDataLayout((*machine)->createDataLayout());
  translated->setTargetTriple((*machine)->getTargetTriple());

  MachineCode code;
  auto callees = map_to_vector(
      functions, [&](StringRef name) { return translated->getFunction(name); });
  for (Function *callee : callees)
    addEntry(*callee, getEntryName(code.numEntries++));
  for (GlobalVariable &global : translated->globals()) {
    if (global.hasInternalLinkage() &&
        global.getName().ends_with(idxrt::kLibrarySuffix)) {
      global.setLinkage(GlobalValue::ExternalLinkage);
      global.setName(getLibraryName(code.numLibraries++));
    }
  }

  auto object = orc::SimpleCompiler(**machine)(*translated);
  if (!object)
    return object.takeError();
  code.object = (*object)->getBuffer();
  return code;
}
