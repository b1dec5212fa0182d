//===- xpu.c - Tests of the C API on xpu-sim ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Takes the pipeline's options. The model runs only the stream that is waited
// for, and fails work whose memory was released before then.
//
//===----------------------------------------------------------------------===//

#include "Expect.h"
#include "idx-c/Program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The hooks of Runtime/Xpu/Model/Control.h, which is C++.
void idxXpuModelFailCall(int64_t n);
const char *idxXpuModelGetFailedCall(void);
int64_t idxXpuModelCountLive(void);

/// The indices are widened and stacked in scratch.
static const char kSource[] =
    "func.func @main(%grad: tensor<2x2xf32>, %ids: tensor<1xi32>)\n"
    "    -> tensor<2x2xf32> {\n"
    "  %init = tensor.empty() : tensor<2x2xf32>\n"
    "  %x = idx.index_put_grad %grad[%ids, %ids]\n"
    "      x_grad(%init : tensor<2x2xf32>)\n"
    "      : tensor<2x2xf32>[tensor<1xi32>, tensor<1xi32>]\n"
    "  return %x : tensor<2x2xf32>\n"
    "}\n";

static void *upload(IdxContext context, const void *host, size_t size) {
  void *device;
  EXPECT_OK(idxContextAllocate(context, size, &device));
  EXPECT_OK(idxContextCopyToDevice(context, device, host, size));
  return device;
}

static void testStream(IdxFunction function, void *stream) {
  IdxContext context;
  EXPECT_OK(idxContextCreate("xpu-sim", 0, &context));
  EXPECT_OK(idxContextSetStream(context, stream));

  float values[] = {1, 2, 3, 4};
  int32_t last = -1;
  void *grad = upload(context, values, sizeof(values));
  void *ids = upload(context, &last, sizeof(last));
  IdxBuffer arguments[] = {{grad, IdxElementF32, 2, {2, 2}, {2, 1}, NULL},
                           {ids, IdxElementI32, 1, {1}, {1}, NULL}};
  IdxBuffer result;
  EXPECT_OK(idxFunctionCall(function, context, arguments, 2, &result, 1));
  EXPECT_OK(idxContextCopyToHost(context, values, result.data, sizeof(values)));
  EXPECT(values[0] == 1 && values[1] == 2 && values[2] == 3 && values[3] == 0);

  // This frees the three buffers.
  idxContextDestroy(context);
  EXPECT(idxXpuModelCountLive() == 0);
}

static void testFailedCreation(void) {
  static const char *const kCalls[] = {"xpu_device_count", "xpu_current_device",
                                       "create_context"};
  IdxContext context;
  for (int i = 0; i < 3; ++i) {
    idxXpuModelFailCall(i);
    EXPECT(idxContextCreate("xpu-sim", 0, &context) != IdxStatusOk);
    EXPECT(strcmp(idxXpuModelGetFailedCall(), kCalls[i]) == 0);
    EXPECT(strstr(idxGetLastError(), kCalls[i]));
    EXPECT(!context && idxXpuModelCountLive() == 0);
  }
  EXPECT(idxContextCreate("xpu-sim", 1, &context) == IdxStatusInvalidArgument);
  EXPECT(strstr(idxGetLastError(), "must be below 1"));
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  IdxProgram program;
  IdxFunction function;
  EXPECT_OK(idxProgramCompile(kSource, strlen(kSource), "xpu.mlir", "xpu-sim",
                              argv[1], &program));
  EXPECT_OK(idxProgramLookupFunction(program, NULL, &function));

  testFailedCreation();
  testStream(function, NULL);
  // To the model, any address names a stream.
  testStream(function, (void *)&program);
  idxProgramDestroy(program);
  return 0;
}
