//===- Runner.h - One function on one target ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_TOOLS_IDX_RUN_RUNNER_H
#define IDX_TOOLS_IDX_RUN_RUNNER_H

#include "HostArray.h"

namespace idxrun {

/// A compiled function, with its arguments on the device.
class Runner {
public:
  /// `function` may be empty if there is only one, or a `main`.
  static llvm::Expected<Runner> compile(llvm::MemoryBufferRef source,
                                        const std::string &target,
                                        const std::string &options,
                                        const std::string &function);

  IdxProgram getProgram() const { return program.get(); }
  IdxFunction getFunction() const { return function; }

  /// Returns how many arrays `run` gives.
  size_t getNumOutputs() const;

  /// Calls the function. Returns its results, and then the memref arguments
  /// that it writes.
  llvm::Expected<std::vector<HostArray>> run(llvm::ArrayRef<HostArray> inputs);

  /// Returns the microseconds that a call on the inputs of `run` takes: the
  /// median of five batches of back-to-back calls.
  llvm::Expected<double> time();

  /// Returns the scratch bytes of such a call, or 0 if the target cannot tell.
  size_t getScratchSize() const;

private:
  bool isOutput(size_t argument) const;
  llvm::Expected<IdxBuffer> upload(const HostArray &array,
                                   const IdxValueType &type);
  llvm::Expected<HostArray> download(const IdxBuffer &buffer);
  llvm::Error call(std::vector<IdxBuffer> &results);
  llvm::Expected<double> timeBatch(int64_t calls);

  std::string target;
  std::unique_ptr<IdxOpaqueProgram, void (*)(IdxProgram)> program{
      nullptr, idxProgramDestroy};
  /// It frees all device memory when it goes.
  std::unique_ptr<IdxOpaqueContext, void (*)(IdxContext)> context{
      nullptr, idxContextDestroy};
  IdxFunction function = nullptr;
  std::vector<IdxBuffer> arguments;
};

} // namespace idxrun

#endif // IDX_TOOLS_IDX_RUN_RUNNER_H
