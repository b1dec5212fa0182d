//===- Executable.cpp - Machine code loaded into this process -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Executable.h"

#include "ABI/RuntimeABI.h"
#include "ABI/XpuABI.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

using namespace mlir::idx;
using namespace llvm;

static Error defineRuntime(orc::LLJIT &jit, bool defersKernels) {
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
  DEFINE(idxrtClaim);
  DEFINE(idxrtClear);
  DEFINE(idxrtFree);
  DEFINE(idxrtGetAlarm);
  DEFINE(idxrtGetSharedMemory);
  DEFINE(idxrtGetStatus);
  DEFINE(idxrtHasStopped);
  DEFINE(idxrtIndexError);
  DEFINE(idxrtInternMessage);
  DEFINE(idxrtNonZero);
  DEFINE(idxrtRunTasks);
  DEFINE(idxrtShapeError);
  DEFINE(idxrtSimulate);
  DEFINE(idxrtSortRows);
  DEFINE(idxrtUpload);
#undef DEFINE
  define("idxrtLaunch", defersKernels ? KernelLoader::launch : idxrtLaunch);
#define IDX_XPU_FUNCTION(Result, Name, parameters, arguments)                  \
  define("idxrtXpu" #Name, &idxrt::xpu::idxrtXpu##Name);
#include "ABI/XpuFunctions.def"
  define("__truncsfbf2", idxrtFloatToBFloat);
  define("__truncdfbf2", idxrtDoubleToBFloat);
  // LLVM calls the compiler's own library for what a processor lacks, such as a
  // conversion of `f16`, or a division of 128 bits.
  auto builtins = orc::DynamicLibrarySearchGenerator::Load(
      "libgcc_s.so.1", jit.getDataLayout().getGlobalPrefix());
  if (!builtins)
    return builtins.takeError();
  jit.getMainJITDylib().addGenerator(std::move(*builtins));
  return jit.getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols)));
}

Error Executable::link(const MachineCode &code) {
  auto host = detectHost();
  if (!host)
    return host.takeError();
  if (Error error = orc::LLJITBuilder()
                        .setJITTargetMachineBuilder(*host)
                        .create()
                        .moveInto(jit))
    return error;

  // The session would print what went wrong, and tell us only that it did.
  std::string causes;
  jit->getExecutionSession().setErrorReporter(
      [&causes](Error error) { causes += toString(std::move(error)) + "; "; });
  scope_exit stopReporting(
      [&] { jit->getExecutionSession().setErrorReporter(consumeError); });

  if (Error error = joinErrors(
          defineRuntime(*jit, defersKernels()),
          jit->addObjectFile(MemoryBuffer::getMemBufferCopy(code.object))))
    return error;
  for (size_t position : seq(code.numEntries)) {
    auto address = jit->lookup(MachineCode::getEntryName(position));
    if (!address)
      return createStringError(causes + toString(address.takeError()));
    entries.push_back(address->toPtr<Entry>());
  }
  for (size_t position : seq(code.numLibraries)) {
    auto address = jit->lookup(MachineCode::getLibraryName(position));
    if (!address)
      return address.takeError();
    if (loader)
      *address->toPtr<void **>() = loader.get();
    else
      libraries.push_back(address->toPtr<void **>());
  }
  return Error::success();
}

Expected<std::unique_ptr<Executable>>
Executable::load(const MachineCode &code,
                 std::unique_ptr<KernelLoader> loader) {
  auto executable = std::make_unique<Executable>();
  executable->loader = std::move(loader);
  if (Error error = executable->link(code))
    return error;
  return executable;
}

Executable::Executable() = default;

Executable::~Executable() {
  for (void **library : libraries)
    idxrtUnload(*library);
}
