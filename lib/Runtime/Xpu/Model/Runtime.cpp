//===- Runtime.cpp - The model's runtime functions ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Model/Machine.h"

#include <cstring>

using namespace idxrt::xpu::model;

static int fail(int code, Complaint complaint) {
  complain(std::move(complaint));
  return -code;
}

static int reject(Complaint complaint) {
  return fail(XPUERR_INVALID_PARAM, std::move(complaint));
}

/// Implements a function that only gives `value`.
static int answer(const char *name, int *result, int value) {
  if (LockedMachine()->hooks.shouldFail(name))
    return -XPUERR_INVALID_PARAM;
  if (!result)
    return reject("the result is null");
  *result = value;
  return XPU_SUCCESS;
}

/// Checks one side of a copy.
static Complaint checkSide(const LockedMachine &machine, const char *name,
                           const void *start, uint64_t bytes, bool onDevice) {
  Region region(name, start, bytes);
  if (onDevice) {
    Complaint complaint = machine->memory.check(region);
    return complaint.empty() ? machine->streams.checkIdle(region) : complaint;
  }
  if (!start)
    return region.quote() + " is null";
  if (machine->memory.isOnDevice(start))
    return region.quote() + " is not in host memory";
  return {};
}

int idx_xpu_model::xpu_device_count(int *count) {
  return answer("xpu_device_count", count, 1);
}

int idx_xpu_model::xpu_current_device(int *device) {
  return answer("xpu_current_device", device, 0);
}

int idx_xpu_model::xpu_set_device(int device) {
  if (LockedMachine()->hooks.shouldFail("xpu_set_device"))
    return -XPUERR_INVALID_PARAM;
  if (device != 0)
    return reject("there is no device " + std::to_string(device));
  return XPU_SUCCESS;
}

int idx_xpu_model::xpu_malloc(void **memory, uint64_t bytes) {
  LockedMachine machine;
  if (machine->hooks.shouldFail("xpu_malloc"))
    return -XPUERR_NOMEM;
  if (!memory)
    return reject("the result is null");
  if (bytes == 0)
    return reject("the size is zero");
  void *start = machine->memory.allocate(bytes, Pool::Malloc);
  if (!start)
    return fail(XPUERR_NOMEM, "the device is full");
  *memory = start;
  return XPU_SUCCESS;
}

int idx_xpu_model::xpu_free(void *memory) {
  LockedMachine machine;
  bool shouldFail = machine->hooks.shouldFail("xpu_free");
  if (!machine->memory.isFromMalloc(memory))
    return reject("the memory is not a live result of xpu_malloc");
  machine->memory.release(memory);
  return shouldFail ? -XPUERR_INVALID_PARAM : XPU_SUCCESS;
}

int idx_xpu_model::xpu_memcpy(void *dst, const void *src, uint64_t bytes,
                              XPUMemcpyKind kind) {
  LockedMachine machine;
  if (machine->hooks.shouldFail("xpu_memcpy"))
    return -XPUERR_INVALID_PARAM;
  if (bytes == 0)
    return reject("the size is zero");
  bool toDevice = kind != XPU_DEVICE_TO_HOST;
  bool fromDevice = kind != XPU_HOST_TO_DEVICE;
  Complaint complaint = checkSide(machine, "dst", dst, bytes, toDevice);
  if (complaint.empty())
    complaint = checkSide(machine, "src", src, bytes, fromDevice);
  if (!complaint.empty())
    return reject(std::move(complaint));

  Region to("dst", dst, bytes), from("src", src, bytes);
  if (to.overlaps(from))
    return reject("'dst' overlaps 'src'");
  if (toDevice)
    dst = machine->memory.getBytes(to);
  if (fromDevice)
    src = machine->memory.getBytes(from);
  if (!dst || !src)
    return fail(XPUERR_NOMEM, "the host is out of memory");
  std::memcpy(dst, src, bytes);
  return XPU_SUCCESS;
}

int idx_xpu_model::xpu_wait(XPUStream stream) {
  LockedMachine machine;
  if (machine->hooks.shouldFail("xpu_wait")) {
    machine->streams.drop(stream);
    return -XPUERR_KEXCEPTION;
  }
  Complaint complaint = machine->streams.run(stream, machine->memory);
  if (!complaint.empty())
    return fail(XPUERR_KEXCEPTION, std::move(complaint));
  return XPU_SUCCESS;
}

const char *idx_xpu_model::xpu_strerror(int code) {
  switch (code < 0 ? -int64_t{code} : code) {
  case XPU_SUCCESS:
    return "success";
  case XPUERR_NOMEM:
    return "out of memory";
  case XPUERR_INVALID_PARAM:
    return "invalid parameter";
  case XPUERR_KEXCEPTION:
    return "exception in a kernel";
  default:
    return "unknown error";
  }
}
