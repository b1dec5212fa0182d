//===- Sort.cpp - Sorts numbers by computed keys --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Emit/Sort.h"

#include "ABI/RuntimeABI.h"
#include "Codegen/ControlFlow.h"
#include "Dialect/RT/RT.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

void Sort::request(Scratch &scratch, Type keyType, Int count,
                   Type payloadType) {
  scratch.request(keys, keyType, count);
  scratch.request(sortedKeys, keyType, count);
  scratch.request(sortedValues, payloadType ? payloadType : keyType, count);
}

void Sort::requestState(Scratch &scratch, Type keyType) {
  scratch.request(zeros, keyType,
                  idxrt::kSortStateBytes * 8 / keyType.getIntOrFloatBitWidth());
}

void Sort::emit(Lowering &lowering, unsigned indexBits, Int keyLimit,
                Int numRuns, WordReader getKeys, WordReader getPayloads) const {
  ImplicitLocOpBuilder &b = lowering.b;
  Buffer payloads;
  if (getPayloads)
    payloads = Buffer::allocate(b, sortedValues.getScalarType(), keys.size);
  auto list = [&](Kernel &kernel) {
    kernel.forEachBatch([&](ArrayRef<Item> batch) {
      auto numbers = llvm::map_to_vector(batch, std::mem_fn(&Item::first));
      SmallVector<Int> words;
      if (payloads.memref)
        words = getPayloads(kernel, numbers);
      SmallVector<Int> found = getKeys(kernel, numbers);
      for (size_t slot : llvm::seq(batch.size()))
        emitIf(batch[slot].isActive, [&] {
          kernel.storeInt(keys, numbers[slot], found[slot]);
          if (payloads.memref)
            kernel.storeInt(payloads, numbers[slot], words[slot]);
          emitFor(b, b.getIndexType(), numbers[slot], zeros.size, keys.size,
                  [&](Int word) { kernel.storeInt(zeros, word, 0); });
        });
    });
  };
  lowering.launchScalar("keys", indexBits, keys.size, kBatchSize, list);
  Value bits = umax(getBitsBelow(keyLimit), 1).asIndex(b);
  rt::SortRowsOp::create(b, keys.memref, payloads.memref, sortedKeys.memref,
                         sortedValues.memref, zeros.memref, bits,
                         numRuns.asIndex(b), lowering.options.reusesSorts);
  if (payloads.memref)
    payloads.free(b);
}
