//===- LibTorch.cpp - The functions of a loaded PyTorch -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Torch/LibTorch.h"

#include <dlfcn.h>
#include <functional>
#include <numeric>
#include <optional>
#include <stdexcept>

using namespace idxpy;
using namespace idxpy::libtorch;

namespace {
/// Converts to the function of that name. A C++ name spells out its signature,
/// so a function that has changed is missing, and never called amiss.
struct Symbol {
  template <typename Function>
  operator Function *() const {
    void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    void *address = library ? dlsym(library, name) : nullptr;
    if (!address)
      throw std::runtime_error(std::string("this PyTorch lacks ") + name);
    return reinterpret_cast<Function *>(address);
  }

  const char *name;
};

struct Functions {
  // The stable interface. These return 0, unless they fail.
  int32_t (*isDefined)(const void *tensor,
                       bool *) = Symbol{"aoti_torch_is_defined"};
  int32_t (*getDtype)(const void *tensor,
                      int32_t *) = Symbol{"aoti_torch_get_dtype"};
  int32_t (*getRank)(const void *tensor,
                     int64_t *) = Symbol{"aoti_torch_get_dim"};
  int32_t (*getShape)(const void *tensor,
                      const int64_t **) = Symbol{"aoti_torch_get_sizes"};
  int32_t (*getStrides)(const void *tensor,
                        const int64_t **) = Symbol{"aoti_torch_get_strides"};
  int32_t (*createLibrary)(const char *space, const char *key, const char *file,
                           uint32_t line, void **library) = Symbol{
      "aoti_torch_library_init_impl"};
  int32_t (*destroyLibrary)(void *) = Symbol{
      "aoti_torch_delete_library_object"};
  size_t (*getElementSize)(int32_t) = Symbol{"aoti_torch_dtype_element_size"};

  // The C++ interface. An object that is passed by value goes by its address.
  void *(*getDispatcher)() = Symbol{"_ZN3c1010Dispatcher13realSingletonEv"};
  boxed::Operator (*findOperator)(void *dispatcher, const char *name,
                                  const char *overload) = Symbol{
      "_ZN3c1010Dispatcher17findSchemaOrThrowEPKcS2_"};
  const boxed::Kernel *(*getKernel)(const void *entry, uint16_t key) = Symbol{
      "_ZNK3c104impl13OperatorEntry20kernelForDispatchKeyENS_11DispatchKeyE"};
  void (*createRegistration)(boxed::Registration *, boxed::Kernel *,
                             std::optional<void *> signature,
                             void **schema) = Symbol{
      "_ZN5torch11CppFunctionC1EN3c1014KernelFunctionESt8optionalINS1_4"
      "impl12CppSignatureEESt10unique_ptrINS1_14FunctionSchemaESt14"
      "default_deleteIS8_EE"};
  void (*destroyRegistration)(boxed::Registration *) = Symbol{
      "_ZN5torch11CppFunctionD1Ev"};
  void *(*implement)(void *library, const char *name, boxed::Registration *,
                     int onlyVerifies) = Symbol{
      "_ZNR5torch7Library5_implEPKcONS_11CppFunctionENS_17_"
      "RegisterOrVerifyE"};
};
} // namespace

static const Functions &getFunctions() {
  static const Functions functions;
  return functions;
}

static void check(int32_t status) {
  if (status != 0)
    throw std::runtime_error("a call of PyTorch's C interface failed");
}

bool Tensor::isIn(const boxed::Value &value) {
  bool isDefined = false;
  if (value.tag == boxed::Value::kTensor)
    check(getFunctions().isDefined(&value, &isDefined));
  return isDefined;
}

Tensor::Tensor(const boxed::Value &value) {
  check(getFunctions().getDtype(&value, &dtype));
  check(getFunctions().getRank(&value, &rank));
  check(getFunctions().getShape(&value, &shape));
  check(getFunctions().getStrides(&value, &strides));
}

int64_t Tensor::countElements() const {
  return std::accumulate(shape, shape + rank, int64_t{1}, std::multiplies<>());
}

int64_t Tensor::getElementSize() const {
  return static_cast<int64_t>(getFunctions().getElementSize(dtype));
}

boxed::Kernel Slot::getKernel() const {
  const Functions &torch = getFunctions();
  void *entry =
      torch.findOperator(torch.getDispatcher(), name.c_str(), overload.c_str())
          .entry;
  return *torch.getKernel(entry, key);
}

std::shared_ptr<void>
Slot::registerKernel(boxed::Kernel::Function function) const {
  const Functions &torch = getFunctions();
  void *handle = nullptr;
  check(torch.createLibrary("aten", keyName.c_str(), "idx.torch.enable()",
                            /*line=*/0, &handle));
  std::shared_ptr<void> library(handle, torch.destroyLibrary);

  boxed::Kernel kernel{nullptr, function, {}};
  boxed::Registration registration;
  void *schema = nullptr;
  torch.createRegistration(&registration, &kernel, std::nullopt, &schema);
  std::unique_ptr<boxed::Registration, decltype(torch.destroyRegistration)>
      owner(&registration, torch.destroyRegistration);
  std::string fullName = overload.empty() ? name : name + "." + overload;
  torch.implement(handle, fullName.c_str(), &registration, /*onlyVerifies=*/0);
  return library;
}
