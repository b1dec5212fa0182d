//===- Module.cpp - The extension module idx._native ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Its Python view is in python/idx/_native.pyi.
//
//===----------------------------------------------------------------------===//

#include "Binding.h"
#include "Contexts.h"
#include "Descriptions.h"
#include "Exit.h"
#include "Torch/Fork.h"
#include "Xla/Handlers.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace idxpy;
using namespace nb::literals;

static nb::dict getScalarParameters(const Program &program) {
  nb::dict elements;
  for (size_t position = 0;
       const IdxValueType *type =
           idxFunctionGetArgumentType(program.getFunction(), position);
       ++position)
    if (type->kind == IdxValueScalar)
      elements[nb::int_(position)] = getElementName(type->elementType);
  return elements;
}

static nb::list getStages(const Program &program) {
  using Stages = std::vector<std::pair<std::string, std::string>>;
  Stages stages;
  auto collect = [](const char *name, const char *text, void *userData) {
    static_cast<Stages *>(userData)->emplace_back(name, text);
  };
  check(withoutGIL([&] {
    return idxProgramVisitStages(program.getHandle(), collect, &stages);
  }));
  nb::list list;
  for (const auto &[name, text] : stages)
    list.append(nb::make_tuple(decode(name), decode(text)));
  return list;
}

static nb::str getPTX(const Program &program) {
  const char *ptx =
      withoutGIL([&] { return idxProgramGetPTX(program.getHandle()); });
  check(ptx ? IdxStatusOk : IdxStatusCompileError);
  return decode(ptx);
}

// NOLINTNEXTLINE: the macro's expansion is nanobind's.
NB_MODULE(_native, module) {
  // Programs and frameworks are meant to last as long as the process.
  nb::set_leak_warnings(false);

  nb::dict elements;
  for (int32_t type = 0; idxElementTypeGetName(type); ++type)
    elements[getElementName(type)] = type;
  module.attr("ELEMENTS") = elements;
  module.attr("MAX_RANK") = IDX_MAX_RANK;
  module.attr("HOST") = kOnHost;
  nb::call_guard<CallScope> scope;
  module.def("synchronize", synchronize, scope);
  module.def("synchronize_at_exit", synchronizeAtExit, scope);
  module.def("forget_streams", forgetStreams);
  module.def("forget_programs", idxCallForgetPrograms);
  module.def("finish_calls", finishCalls);
  module.def("forget_other_threads", forgetOtherThreads);

  nb::class_<Program>(module, "Program")
      .def(nb::init<nb::bytes, std::string, std::string, std::string,
                    std::optional<std::string>, std::optional<nb::bytes>>(),
           "text"_a, "name"_a, "target"_a, "options"_a, "function"_a.none(),
           "cache_directory"_a.none(), scope)
      .def("call", &Program::call, scope)
      .def("get_scratch_size", &Program::getScratchSize, scope)
      .def("get_scalar_parameters", getScalarParameters)
      .def("get_stages", getStages, scope)
      .def("get_ptx", getPTX, scope)
      .def("get_plans",
           [](const Program &self) {
             return decode(idxProgramGetPlans(self.getHandle()));
           })
      .def("get_diagnostics", [](const Program &self) {
        return decode(idxProgramGetDiagnostics(self.getHandle()));
      });

  bindDescriptions(module);
  bindForks(module);
  xla::bindHandlers(module);

  nb::enum_<Role>(module, "Role")
      .value("INPUT", Role::Input)
      .value("INPUTS", Role::Inputs)
      .value("OPTIONAL_INPUT", Role::OptionalInput)
      .value("OPTIONAL_OUTPUT", Role::OptionalOutput);

  nb::class_<Dispatcher>(module, "Dispatcher")
      .def(nb::init<nb::callable, std::vector<std::pair<std::string, Role>>,
                    std::vector<bool>>())
      .def(
          "call",
          [](Dispatcher &self, const nb::tuple &operands,
             const nb::tuple &options, nb::handle target) {
            return self.call(operands, options, {target});
          },
          "operands"_a, "options"_a, "target"_a.none(), scope);

  nb::class_<Binding>(module, "Binding")
      .def(nb::init<Dispatcher &, size_t, nb::tuple, std::vector<size_t>,
                    std::vector<size_t>>(),
           nb::keep_alive<1, 2>())
      .def("call", &Binding::call, scope)
      .def("launch", &Binding::launch, scope)
      .def_rw_static("asserts_on_device", &Binding::assertsOnDevice);
}
