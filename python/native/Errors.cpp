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

static nb::object getExceptionType(IdxStatus status) {
  auto getOwn = [](const char *name) -> nb::object {
    return nb::module_::import_("idx._runtime.errors").attr(name);
  };
  switch (status) {
  case IdxStatusIndexError:
    return nb::borrow(PyExc_IndexError);
  case IdxStatusShapeError:
  case IdxStatusInvalidArgument:
    return nb::borrow(PyExc_ValueError);
  case IdxStatusTypeError:
    return nb::borrow(PyExc_TypeError);
  case IdxStatusCompileError:
    return getOwn("CompileError");
  case IdxStatusOutOfMemory:
    return nb::borrow(PyExc_MemoryError);
  case IdxStatusUnavailable:
    return getOwn("UnavailableError");
  default:
    return nb::borrow(PyExc_RuntimeError);
  }
}

void Outcome::check() const {
  if (status == IdxStatusOk)
    return;
  nb::object exception = getExceptionType(status)(decode(message));
  if (isOfEarlierCall)
    exception.attr("is_of_earlier_call") = true;
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}
