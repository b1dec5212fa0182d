//===- registration.c - Lowers idx through the C API of MLIR --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx-c/Dialect.h"
#include "mlir-c/Pass.h"

#include <stdio.h>

static const char source[] =
    "func.func @f(%t: memref<4xf32>, %i: memref<2xi32>, %d: memref<2xf32>) {\n"
    "  idx.gather %t[%i] into %d : memref<4xf32>[memref<2xi32>] into "
    "memref<2xf32>\n"
    "  return\n"
    "}";

static void print(MlirStringRef text, void *unused) {
  (void)unused;
  printf("%.*s", (int)text.length, text.data);
}

static void showHandle(void) {
  MlirContext context = mlirContextCreate();
  MlirStringRef name = mlirStringRefCreateFromCString("idx.gather");
  printf("before: %d\n", mlirContextIsRegisteredOperation(context, name));
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__idx__(), context);
  printf("after: %d\n", mlirContextIsRegisteredOperation(context, name));
  mlirContextDestroy(context);
}

int main(void) {
  showHandle();
  idxRegisterPassesAndPipelines();
  idxRegisterPassesAndPipelines();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  idxRegisterPipelineDependencies(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(source));
  MlirPassManager pm = mlirPassManagerCreate(context);
  MlirStringRef pipeline =
      mlirStringRefCreateFromCString("builtin.module(idx-lower-to-nvvm)");
  if (mlirModuleIsNull(module) ||
      mlirLogicalResultIsFailure(mlirParsePassPipeline(
          mlirPassManagerGetAsOpPassManager(pm), pipeline, print, NULL)) ||
      mlirLogicalResultIsFailure(
          mlirPassManagerRunOnOp(pm, mlirModuleGetOperation(module))))
    return 1;
  mlirOperationPrint(mlirModuleGetOperation(module), print, NULL);

  mlirPassManagerDestroy(pm);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  return 0;
}
