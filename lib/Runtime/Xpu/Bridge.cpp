//===- Bridge.cpp - The device, its memory and its errors -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Bridge.h"

#ifdef IDX_XPU_MODEL
#include "Runtime/Xpu/Model/Control.h"
#endif

#include <cstdlib>

using namespace idxrt;
using namespace idxrt::xpu;

//===----------------------------------------------------------------------===//
// All that differs between the two builds
//===----------------------------------------------------------------------===//

#ifdef IDX_XPU_MODEL
void xpu::idxrtCreateXpuModel(int ordinal, std::unique_ptr<Device> *device,
                              Error *error) {
  *error = Bridge::create(ordinal, *device);
}
static void askFor(api::Context *context, Arch arch) {
  model::setArch(context, arch);
}
static std::string takeComplaint() { return model::takeComplaint(); }
#else
Error xpu::createSdkDevice(int ordinal, std::unique_ptr<Device> &device) {
  return Bridge::create(ordinal, device);
}
static void askFor(api::Context *, Arch) {}
static std::string takeComplaint() { return {}; }
#endif

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

static Error makeError(const char *call, const char *meaning, int code,
                       bool isOutOfMemory) {
  std::string complaint = takeComplaint();
  return {isOutOfMemory ? IdxStatusOutOfMemory : IdxStatusDeviceError,
          std::string(call) + " failed with " + meaning + " (" +
              std::to_string(code) + ")" + (complaint.empty() ? "" : ": ") +
              complaint};
}

/// Turns the result of the runtime function `call` into an error.
static Error checkRuntime(const char *call, int result) {
  if (result == XPU_SUCCESS)
    return {};
  return makeError(call, xpu_strerror(result), result,
                   std::abs(result) == XPUERR_NOMEM);
}

#define RETURN_IF_FAILS(function, ...)                                         \
  if (Error error = checkRuntime(#function, function(__VA_ARGS__)))            \
  return error

static const char *getStatusName(int status) {
  switch (status) {
  case api::INVALID_PARAM:
    return "INVALID_PARAM";
  case api::RUNTIME_ERROR:
    return "RUNTIME_ERROR";
  case api::NO_ENOUGH_WORKSPACE:
    return "NO_ENOUGH_WORKSPACE";
  case api::NOT_IMPLEMENT:
    return "NOT_IMPLEMENT";
  default:
    return "an unknown status";
  }
}

void Bridge::report(Error error) {
  if (error && !failure)
    failure = {error.status, site + error.message};
}

void Bridge::check(const char *name, int status) {
  if (status != api::SUCCESS)
    report(makeError(name, getStatusName(status), status,
                     status == api::NO_ENOUGH_WORKSPACE));
}

//===----------------------------------------------------------------------===//
// The device
//===----------------------------------------------------------------------===//

Error Bridge::create(int ordinal, std::unique_ptr<Device> &device) {
  int count = 0;
  if (Error error = checkRuntime("xpu_device_count", xpu_device_count(&count)))
    return {IdxStatusUnavailable, "no XPU was found: " + error.message};
  if (ordinal < 0 || ordinal >= count)
    return {count == 0 ? IdxStatusUnavailable : IdxStatusInvalidArgument,
            "the device ordinal must be below " + std::to_string(count) +
                ", the number of XPUs, but is " + std::to_string(ordinal)};

  auto bridge = std::make_unique<Bridge>(ordinal);
  if (Error error = bridge->enter())
    return error;
  Error error = bridge->initialize();
  bridge->leave();
  device = std::move(bridge);
  return error;
}

Error Bridge::initialize() {
  context = api::create_context();
  if (!context)
    return {IdxStatusDeviceError, "create_context failed"};
  api::DeviceType type = context->dev().type();
  if (type == api::kXPU2 || type == api::kXPU3)
    return {};
  return {IdxStatusUnavailable,
          "the target 'xpu' needs kl2 or kl3, but the device is kl" +
              std::to_string(static_cast<int>(type))};
}

Bridge::~Bridge() {
  if (!context)
    return;
  // The context goes even if its device cannot be made the current one.
  Error error = enter();
  api::destroy_context(context);
  if (!error)
    leave();
}

Arch Bridge::getArch() const {
  return context->dev().type() == api::kXPU2 ? Arch::KL2 : Arch::KL3;
}

Error Bridge::enter() {
  RETURN_IF_FAILS(xpu_current_device, &previousOrdinal);
  if (previousOrdinal != ordinal) {
    RETURN_IF_FAILS(xpu_set_device, ordinal);
  }
  return {};
}

void Bridge::leave() {
  // A run that stopped inside an op has a better error to tell than these.
  (void)releaseScratch();
  if (previousOrdinal != ordinal)
    (void)checkRuntime("xpu_set_device", xpu_set_device(previousOrdinal));
}

Error Bridge::wait(void *stream) {
  RETURN_IF_FAILS(xpu_wait, stream);
  return {};
}

//===----------------------------------------------------------------------===//
// Memory. The runtime's functions take no stream, so each waits first.
//===----------------------------------------------------------------------===//

Error Bridge::allocate(size_t size, void *, void *&memory) {
  RETURN_IF_FAILS(xpu_malloc, &memory, size);
  return {};
}

Error Bridge::deallocate(void *memory, size_t, void *stream) {
  Error waited = wait(stream);
  Error freed = checkRuntime("xpu_free", xpu_free(memory));
  return waited ? waited : freed;
}

Error Bridge::clear(void *, size_t, void *) {
  return {IdxStatusInvalidArgument, "GPU code cannot run on an XPU"};
}

Error Bridge::copyToDevice(void *device, const void *host, size_t size,
                           void *stream) {
  if (size == 0)
    return {};
  RETURN_IF_FAILS(xpu_wait, stream);
  RETURN_IF_FAILS(xpu_memcpy, device, host, size, XPU_HOST_TO_DEVICE);
  return {};
}

Error Bridge::copyToHost(void *host, const void *device, size_t size,
                         void *stream) {
  if (size == 0)
    return {};
  RETURN_IF_FAILS(xpu_wait, stream);
  RETURN_IF_FAILS(xpu_memcpy, host, device, size, XPU_DEVICE_TO_HOST);
  return {};
}

void Bridge::callUpload(Address device, Address host, int64_t bytes) {
  report(copyToDevice(at<void>(device), at<void>(host), bytes,
                      context->get_stream()));
}

void Bridge::callDownload(Address host, Address device, int64_t bytes) {
  report(copyToHost(at<void>(host), at<void>(device), bytes,
                    context->get_stream()));
}

int64_t Bridge::callDownloadWord(Address device) {
  int64_t word = 0;
  callDownload(reinterpret_cast<Address>(&word), device, sizeof(word));
  return word;
}

//===----------------------------------------------------------------------===//
// The scope of an op
//===----------------------------------------------------------------------===//

void Bridge::callBegin(const char *newSite, Arch arch) {
  site = newSite;
  context->set_stream(runStream);
  askFor(context, arch);
  if (arch != getArch())
    report({IdxStatusInvalidArgument, std::string("was compiled for ") +
                                          getName(arch) + ", but the XPU is " +
                                          getName(getArch())});
}

void Bridge::callEnd() { report(releaseScratch()); }

Error Bridge::releaseScratch() {
  if (!scratch)
    return {};
  // Nothing says that a guard keeps its memory for the work that is queued.
  Error error = wait(context->get_stream());
  scratch.reset();
  return error;
}

Address Bridge::callAllocL3OrGm(int64_t bytes) {
  if (bytes == 0)
    return 0;
  if (!scratch)
    scratch.emplace(context);
  void *memory = scratch->alloc_l3_or_gm<int8_t>(bytes);
  if (!memory)
    report({IdxStatusOutOfMemory,
            "is out of memory: alloc_l3_or_gm failed to allocate " +
                std::to_string(static_cast<uint64_t>(bytes)) + " bytes"});
  return reinterpret_cast<Address>(memory);
}

int64_t Bridge::callNcluster() { return context->ncluster(); }
