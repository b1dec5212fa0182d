//===- Terms.cpp - How one thread combines many terms ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Kernel/Terms.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

Value kernels::combineTerms(Kernel &kernel, Combiner combiner, Value total,
                            Int first, Int step, Int end, TermReader read,
                            int64_t batchSize, int64_t groupSize) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Type wide = getElementTypeOrSelf(total);
  Value identity = combiner.getIdentity(b, total.getType());
  auto combineBatch = [&](Int start, Value partial) {
    // A term past the end is read as the first, which hits the cache.
    SmallVector<Bool> exists{true};
    SmallVector<Int> terms{start};
    for (int64_t ahead = 1; ahead < batchSize; ++ahead) {
      Int term = start + step * ahead;
      exists.push_back(ult(term, end));
      terms.push_back(select(exists.back(), term, start));
    }
    Value group;
    for (auto [slot, data, counts] : llvm::enumerate(read(terms), exists)) {
      Value term =
          selectValue(counts, combiner.convert(b, data, wide), identity);
      group = group ? combiner.combine(b, group, term) : term;
      if ((slot + 1) % groupSize == 0)
        partial = combiner.combine(b, partial, std::exchange(group, Value()));
    }
    return partial;
  };
  return emitFold(b, kernel.getIndexType(), first, end, step * batchSize, total,
                  combineBatch);
}

Value kernels::combineInBlocks(Kernel &kernel, Combiner combiner, Type type,
                               Int first, Int end, TermReader read) {
  constexpr int64_t kBlockSize = 128;
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Value identity = combiner.getIdentity(b, type);
  auto combineBlock = [&](Int start, Value total) {
    Int stop = umin(start + kBlockSize, end);
    return combiner.combine(
        b, total,
        combineTerms(kernel, combiner, identity, start, 1, stop, read));
  };
  return emitFold(b, kernel.getIndexType(), first, end, kBlockSize, identity,
                  combineBlock);
}
