//===- KernelLoader.cpp - Compiles each kernel when it first runs ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/KernelLoader.h"

#include "Compiler/Cache.h"
#include "Runtime/Core/Context.h"

using namespace mlir;
using namespace mlir::idx;
using idxrt::Error;

KernelLoader::KernelLoader(const Source &source,
                           std::vector<DeferredKernel> deferred)
    : settings(source) {
  settings.text = {};
  settings.part = Source::Part::Kernel;
  for (DeferredKernel &kernel : deferred)
    kernels[kernel.name].bytecode = std::move(kernel.bytecode);
}

KernelLoader::~KernelLoader() {
  for (auto &entry : kernels)
    idxrtUnload(entry.second.library);
}

Error KernelLoader::getCompiled(StringRef name, Kernel *&kernel) {
  std::scoped_lock lock(mutex);
  kernel = &kernels.find(name)->second;
  if (kernel->bytecode.empty())
    return {};
  Source source = settings;
  source.text = kernel->bytecode;
  Compilation compilation;
  if (Error error = compileWithCache(source, nullptr, compilation))
    return error;
  kernel->ptx = std::move(compilation.ptx);
  kernel->bytecode = {};
  return {};
}

void KernelLoader::launch(const void *, void **library, const char *name,
                          void **kernel, int64_t blocks, int64_t threads,
                          int64_t sharedBytes, int64_t startsEarly,
                          void **parameters) {
  auto *compiled =
      static_cast<Kernel *>(__atomic_load_n(kernel, __ATOMIC_ACQUIRE));
  if (!compiled) {
    idxrt::Context &context = *idxrt::Context::getRunning();
    if (context.hasStopped() || context.isMeasuring())
      return;
    auto &loader = *static_cast<KernelLoader *>(*library);
    if (Error error = loader.getCompiled(name, compiled))
      return context.stop(error);
    __atomic_store_n(kernel, compiled, __ATOMIC_RELEASE);
  }
  idxrtLaunch(compiled->ptx.c_str(), &compiled->library, name,
              &compiled->function, blocks, threads, sharedBytes, startsEarly,
              parameters);
}
