//===- npy-fuzzer.cpp - Fuzzes the reader of .npy files -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../../tools/idx-run/Npy.h"
#include "Fuzzer.h"

using namespace idxrun;
using namespace llvm;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef contents(reinterpret_cast<const char *>(data), size);
  for (int32_t type = 0; idxElementTypeGetName(type); ++type) {
    Expected<HostArray> array = parseNpy(contents, type);
    if (!array) {
      require(!toString(array.takeError()).empty(), "a refusal says why");
      continue;
    }
    require(array->getBytes().size() < size, "the data come from the file");
    std::string written;
    raw_string_ostream os(written);
    writeNpy(os, *array);
    Expected<HostArray> again = parseNpy(written, type);
    require(again && again->getShape() == array->getShape() &&
                again->getBytes() == array->getBytes(),
            "what is written reads back the same");
  }
  return 0;
}
