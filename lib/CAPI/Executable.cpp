//===- Executable.cpp - Lowered code, loaded into the process -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Executable.h"

#include "Runtime/ABI.h"
#include "Runtime/Xpu/ABI.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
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

/// Adds an `Executable::Entry` that calls `function`, and returns its name.
static std::string addEntry(Function &function) {
  IRBuilder<> builder(function.getContext());
  Type *pointer = builder.getPtrTy();
  Function *entry = Function::Create(
      FunctionType::get(builder.getVoidTy(), {pointer, pointer}, false),
      GlobalValue::ExternalLinkage, "idx.entry", function.getParent());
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
  function.setName("idx." + function.getName());
  return entry->getName().str();
}

/// LLVM holds a bf16 in a float at times, and calls this to get it back. Many
/// systems' libraries lack it. The result is the low half of a float register.
template <typename Float>
static float roundToBFloat(Float value) {
  // A value that was only moved keeps its bits, even a signaling NaN.
  if constexpr (std::is_same_v<Float, float>)
    if (auto bits = bit_cast<uint32_t>(value); (bits & 0xffff) == 0)
      return bit_cast<float>(bits >> 16);
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(APFloat::BFloat(), APFloat::rmNearestTiesToEven, &losesInfo);
  return bit_cast<float>(
      static_cast<uint32_t>(rounded.bitcastToAPInt().getZExtValue()));
}

static Error defineRuntime(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
  auto define = [&](StringRef name, auto *function) {
    symbols[jit.mangleAndIntern(name)] = orc::ExecutorSymbolDef::fromPtr(
        function, JITSymbolFlags::Exported | JITSymbolFlags::Callable);
  };
#define DEFINE(function) define(#function, &(function))
  DEFINE(idxrtAllocate);
  DEFINE(idxrtAllocateOnHost);
  DEFINE(idxrtBarrier);
  DEFINE(idxrtCheckAccess);
  DEFINE(idxrtClear);
  DEFINE(idxrtFree);
  DEFINE(idxrtGetSharedMemory);
  DEFINE(idxrtGetStatus);
  DEFINE(idxrtHasStopped);
  DEFINE(idxrtIndexError);
  DEFINE(idxrtInternMessage);
  DEFINE(idxrtLaunch);
  DEFINE(idxrtNonZero);
  DEFINE(idxrtShapeError);
  DEFINE(idxrtSimulate);
  DEFINE(idxrtSortPairs);
  DEFINE(idxrtUpload);
#undef DEFINE
#define IDX_XPU_FUNCTION(Result, Name, parameters, arguments)                  \
  define("idxrtXpu" #Name, &idxrt::xpu::idxrtXpu##Name);
#include "Runtime/Xpu/Functions.def"
  define("__truncsfbf2", roundToBFloat<float>);
  define("__truncdfbf2", roundToBFloat<double>);
  return jit.getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols)));
}

Error Executable::load(ModuleOp source, ArrayRef<StringRef> functions,
                       bool optimize) {
  static const bool lacksTarget =
      InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
  if (lacksTarget)
    return createStringError("LLVM cannot compile for this processor");

  auto context = std::make_unique<LLVMContext>();
  std::unique_ptr<Module> module = translateModuleToLLVMIR(source, *context);
  if (!module)
    return createStringError("the module does not translate to LLVM IR");

  auto entryNames = map_to_vector(functions, [&](StringRef name) {
    return addEntry(*module->getFunction(name));
  });
  SmallVector<std::string> libraryNames;
  for (GlobalVariable &global : module->globals()) {
    if (global.hasInternalLinkage() &&
        global.getName().ends_with(idxrt::kLibrarySuffix)) {
      global.setLinkage(GlobalValue::ExternalLinkage);
      libraryNames.push_back(global.getName().str());
    }
  }

  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  // These replace `roundToBFloat` with an instruction that drops subnormals.
  if (host->getTargetTriple().isX86())
    host->addFeatures({"-avx512bf16", "-avxneconvert"});
  host->setCodeGenOptLevel(optimize ? CodeGenOptLevel::Less
                                    : CodeGenOptLevel::None);
  if (Error error = orc::LLJITBuilder()
                        .setJITTargetMachineBuilder(*host)
                        .create()
                        .moveInto(jit))
    return error;
  module->setDataLayout(jit->getDataLayout());
  module->setTargetTriple(jit->getTargetTriple());

  // The session would print what went wrong, and tell us only that it did.
  std::string causes;
  jit->getExecutionSession().setErrorReporter(
      [&causes](Error error) { causes += toString(std::move(error)) + "; "; });
  scope_exit stopReporting(
      [&] { jit->getExecutionSession().setErrorReporter(consumeError); });

  if (Error error =
          joinErrors(defineRuntime(*jit),
                     jit->addIRModule({std::move(module), std::move(context)})))
    return error;
  for (auto [function, name] : zip_equal(functions, entryNames)) {
    Expected<orc::ExecutorAddr> address = jit->lookup(name);
    if (!address)
      return createStringError(causes + toString(address.takeError()));
    entries[function] = address->toPtr<Entry>();
  }
  for (const std::string &name : libraryNames) {
    Expected<orc::ExecutorAddr> address = jit->lookup(name);
    if (!address)
      return address.takeError();
    libraries.push_back(address->toPtr<void **>());
  }
  return Error::success();
}

std::unique_ptr<Executable> Executable::create(ModuleOp module,
                                               ArrayRef<StringRef> functions,
                                               bool optimize) {
  auto executable = std::make_unique<Executable>();
  if (Error error = executable->load(module, functions, optimize)) {
    emitError(module.getLoc(), "cannot load the program: ")
        << toString(std::move(error));
    return nullptr;
  }
  return executable;
}

Executable::Executable() = default;

Executable::~Executable() {
  for (void **library : libraries)
    idxrtUnload(*library);
}
