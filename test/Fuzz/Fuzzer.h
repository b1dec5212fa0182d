//===- Fuzzer.h - What the fuzzers share ----------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_TEST_FUZZ_FUZZER_H
#define IDX_TEST_FUZZ_FUZZER_H

#include "llvm/Support/ErrorHandling.h"

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose these names.
extern "C" {
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
}
// NOLINTEND(readability-identifier-naming)

/// Aborts unless `holds`, upon which libFuzzer saves the input.
inline void require(bool holds, const llvm::Twine &rule) {
  if (!holds)
    llvm::reportFatalInternalError(rule);
}

#endif // IDX_TEST_FUZZ_FUZZER_H
