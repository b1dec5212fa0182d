//===- Expect.h - The checks of the C API's tests -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_TEST_CAPI_EXPECT_H
#define IDX_TEST_CAPI_EXPECT_H

#include "idx-c/Runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void expect(bool holds, const char *condition, const char *file,
                          int line) {
  if (holds)
    return;
  fprintf(stderr, "%s:%d: expected %s\nThe last error was: %s\n", file, line,
          condition, idxGetLastError());
  exit(1);
}

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == IdxStatusOk)
#define EXPECT_ERROR(call, status, text)                                       \
  EXPECT((call) == (status) && strstr(idxGetLastError(), text))
#define EXPECT_INVALID(call, text)                                             \
  EXPECT_ERROR(call, IdxStatusInvalidArgument, text)

#endif // IDX_TEST_CAPI_EXPECT_H
