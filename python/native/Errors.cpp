//===- Errors.cpp - Failures as Python exceptions -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Errors.h"

using namespace idxpy;

nb::str idxpy::decode(std::string_view text) {
  PyObject *decoded = PyUnicode_DecodeUTF8(
      text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (!decoded)
    throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

void idxpy::raise(nb::handle type, std::string_view message) {
  PyErr_SetObject(type.ptr(), decode(message).ptr());
  throw nb::python_error();
}

void Outcome::check() const {
  auto getOwn = [](const char *name) -> nb::object {
    return nb::module_::import_("idx._runtime.errors").attr(name);
  };
  switch (status) {
  case IdxStatusOk:
    return;
  case IdxStatusIndexError:
    raise(PyExc_IndexError, message);
  case IdxStatusShapeError:
  case IdxStatusInvalidArgument:
    raise(PyExc_ValueError, message);
  case IdxStatusTypeError:
    raise(PyExc_TypeError, message);
  case IdxStatusCompileError:
    raise(getOwn("CompileError"), message);
  case IdxStatusOutOfMemory:
    raise(PyExc_MemoryError, message);
  case IdxStatusUnavailable:
    raise(getOwn("UnavailableError"), message);
  default:
    raise(PyExc_RuntimeError, message);
  }
}
