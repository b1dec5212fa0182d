//===- Emitter.cpp - What a target makes of descriptions ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Lower/Emitter.h"

#include "Codegen/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

void Emitter::emitIndexCheck(const Addressing &addressing) {
  if (IndexedOpInterface(addressing.op).canReportIndexError())
    forEachRow("check", RowsDescription(b, addressing),
               [](KernelBuilder &, const Target &) {});
}

void Emitter::checkIndicesIfEmpty(const Addressing &addressing) {
  emitIf(product(addressing.shapes.table) == 0,
         [&] { emitIndexCheck(addressing); });
}
