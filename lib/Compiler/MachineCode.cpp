//===- MachineCode.cpp - A lowered module as an object file ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/MachineCode.h"

#include "ABI/RuntimeABI.h"
#include "Compiler/Options.h"
#include "Conversion/Common/Launches.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/X86TargetParser.h"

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

/// Adds an `idxrt::Entry` that calls `function`.
static Function *addEntry(Function &function) {
  IRBuilder<> builder(function.getContext());
  Type *pointer = builder.getPtrTy();
  Function *entry = Function::Create(
      FunctionType::get(builder.getVoidTy(), {pointer, pointer}, false),
      GlobalValue::InternalLinkage, "idx.call", function.getParent());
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
  return entry;
}

/// Beside a device, the speed of host code matters little, and the time to
/// optimize a function grows with the square of its size.
static CodeGenOptLevel getOptLevel(const Module &module, idxrt::Target target) {
  constexpr size_t kMostBlocks = 5000;
  auto isHuge = [](const Function &f) { return f.size() > kMostBlocks; };
  return isHost(target) && none_of(module, isHuge) ? CodeGenOptLevel::Less
                                                   : CodeGenOptLevel::None;
}

/// Tasks need little of `-O2`, as all but those of narrow rows have vectors.
static void optimizeTasks(Module &module, TargetMachine &machine) {
  auto isTask = [](Function &f) {
    return f.getName().starts_with(kTaskPrefix);
  };
  if (none_of(module, isTask))
    return;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  FunctionPassManager passes;
  cantFail(builder.parsePassPipeline(
      passes,
      "early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
      "loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>),"
      "sroa,early-cse<memssa>,jump-threading,simplifycfg,loop-vectorize,"
      "instcombine<no-verify-fixpoint>,simplifycfg"));
  for (Function &task : make_filter_range(module, isTask))
    if (!task.isDeclaration())
      passes.run(task, functions);
}

/// These would convert to bf16 by an instruction that drops subnormals.
static void dropInexactFeatures(orc::JITTargetMachineBuilder &machine) {
  if (machine.getTargetTriple().isX86())
    machine.addFeatures({"-avx512bf16", "-avxneconvert"});
}

static Expected<orc::JITTargetMachineBuilder>
chooseMachine(const Source &source, StringRef processor) {
  CPUOptions options;
  if (source.target == idxrt::Target::Cpu && !parseOptions(source, options) &&
      options.processor.hasValue())
    processor = options.processor.getValue();
  auto machine = detectHost();
  if (!machine || processor == "native")
    return machine;
  auto backEnd = machine->createTargetMachine();
  if (!backEnd)
    return backEnd.takeError();
  // LLVM would end the process for a processor that has only 32 bits.
  const Triple &triple = machine->getTargetTriple();
  bool isKnown =
      triple.isX86()
          ? X86::parseArchX86(processor, /*Only64Bit=*/true) != X86::CK_None
          : (*backEnd)->getMCSubtargetInfo()->isCPUStringValid(processor);
  if (processor != "generic" && !isKnown)
    return createStringError("processor must be generic, native or LLVM's name "
                             "of one for " +
                             triple.getArchName() + ", but is '" + processor +
                             "'");
  machine->setCPU(processor.str()).setFeatures("");
  dropInexactFeatures(*machine);
  return machine;
}

Expected<orc::JITTargetMachineBuilder> mlir::idx::detectHost() {
  static const bool lacksTarget =
      InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
  if (lacksTarget)
    return createStringError("LLVM cannot compile for this processor");
  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  dropInexactFeatures(*host);
  host->setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
  return host;
}

Expected<std::string> mlir::idx::emitObject(ModuleOp module,
                                            const Source &source,
                                            StringRef defaultProcessor,
                                            ArrayRef<Signature> signatures,
                                            Exporter exporter) {
  auto machine = chooseMachine(source, defaultProcessor);
  if (!machine)
    return machine.takeError();
  LLVMContext context;
  std::unique_ptr<Module> translated = translateModuleToLLVMIR(module, context);
  if (!translated)
    return createStringError("the module does not translate to LLVM IR");
  auto backEnd =
      machine->setCodeGenOptLevel(getOptLevel(*translated, source.target))
          .createTargetMachine();
  if (!backEnd)
    return backEnd.takeError();
  translated->setDataLayout((*backEnd)->createDataLayout());
  translated->setTargetTriple((*backEnd)->getTargetTriple());
  optimizeTasks(*translated, **backEnd);

  auto entries = map_to_vector(signatures, [&](const Signature &signature) {
    return addEntry(*translated->getFunction(signature.name));
  });
  // The user's names could be those of C library functions that LLVM calls.
  for (GlobalObject &global : translated->global_objects()) {
    if (global.isDeclaration() || global.hasLocalLinkage())
      continue;
    global.setLinkage(GlobalValue::InternalLinkage);
    global.setName("idx.user." + global.getName());
  }
  if (Error error = exporter(*translated, entries))
    return error;

  auto object = orc::SimpleCompiler(**backEnd)(*translated);
  if (!object)
    return object.takeError();
  return (*object)->getBuffer().str();
}

Expected<MachineCode> MachineCode::emit(ModuleOp module, const Source &source,
                                        ArrayRef<Signature> signatures) {
  MachineCode code;
  auto exportAs = [](GlobalValue &global, StringRef name) {
    global.setLinkage(GlobalValue::ExternalLinkage);
    global.setName(name);
  };
  auto exporter = [&](Module &translated, ArrayRef<Function *> entries) {
    for (Function *entry : entries)
      exportAs(*entry, getEntryName(code.numEntries++));
    for (GlobalVariable &global : translated.globals())
      if (global.hasInternalLinkage() &&
          !global.getName().starts_with("idx.user.") &&
          global.getName().ends_with(idxrt::kLibrarySuffix))
        exportAs(global, getLibraryName(code.numLibraries++));
    return Error::success();
  };
  if (Error error = emitObject(module, source, "native", signatures, exporter)
                        .moveInto(code.object))
    return error;
  return code;
}
