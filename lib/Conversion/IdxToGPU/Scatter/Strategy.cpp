//===- Strategy.cpp - One way to run a scatter ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/Strategy.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

ArrayRef<const ScatterStrategy *> kernels::getScatterStrategies() {
  static const ScatterStrategy *const strategies[] = {
#define IDX_SCATTER_STRATEGY(Name) &get##Name##Strategy(),
#include "Conversion/IdxToGPU/Scatter/Strategies.def"
  };
  return strategies;
}

const ScatterStrategy *kernels::findScatterStrategy(StringRef name) {
  for (const ScatterStrategy *strategy : getScatterStrategies())
    if (strategy->isForcible() && strategy->getName() == name)
      return strategy;
  return nullptr;
}

Bool kernels::isLarge(const ScatterDescription &scatter) {
  int64_t bytes = scatter.hasSortedRows ? 16 << 20 : 64 << 20;
  return ule(bytes,
             scatter.numPositions * scatter.numColumns * scatter.scalarBytes);
}

StringRef kernels::findLackForAtomics(Combiner combiner, Type scalarType,
                                      bool isRelaxed) {
  if (combiner.getAtomicKind(scalarType) &&
      (isRelaxed || combiner.commutes(scalarType)))
    return "";
  return "32- or 64-bit integers, or floats and 'relaxed'";
}

Bool kernels::hasFastAtomics(const ScatterDescription &scatter,
                             const DeviceInfo &device) {
  Type type = scatter.getScalarType();
  if (!findLackForAtomics(scatter.combiner, type, scatter.isRelaxed).empty() ||
      !device.hasNativeAtomics(type))
    return false;
  // An atomic on a lone 16-bit float is a compare-and-swap loop.
  return scatter.scalarBytes >= 4 ? true : isMultipleOf(scatter.numInner, 2);
}
