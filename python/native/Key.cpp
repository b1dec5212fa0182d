//===- Key.cpp - What tells calls apart -----------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Key.h"

#include <nanobind/stl/string_view.h>

#include <cstring>

using namespace idxpy;

/// Deep enough for a slice in a tuple. A list can hold itself.
static constexpr int kMaxDepth = 2;

static void append(std::string &bytes, const int64_t *numbers, size_t count) {
  bytes.append(reinterpret_cast<const char *>(numbers),
               count * sizeof(*numbers));
}

static bool isSequence(nb::handle value) {
  return PyTuple_Check(value.ptr()) || PyList_CheckExact(value.ptr());
}

void Key::add(char tag, int64_t number) {
  kind += tag;
  append(kind, &number, 1);
}

void Key::addText(std::string_view text) {
  add('s', static_cast<int64_t>(text.size()));
  kind += text;
}

int64_t Key::getInteger(nb::handle value) {
  int overflow = 0;
  int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  isComplete &= overflow == 0;
  return number;
}

void Key::addOption(nb::handle value, int depth) {
  PyObject *object = value.ptr();
  std::string_view text;
  if (PyLong_CheckExact(object)) {
    add('i', getInteger(value));
  } else if (value.is_none() || object == Py_Ellipsis || PyBool_Check(object)) {
    add('o', reinterpret_cast<intptr_t>(object));
  } else if (PyFloat_CheckExact(object)) {
    // Its bits tell the zeros apart.
    double real = PyFloat_AsDouble(object);
    int64_t bits = 0;
    std::memcpy(&bits, &real, sizeof(bits));
    add('f', bits);
  } else if (PyUnicode_CheckExact(object) && nb::try_cast(value, text)) {
    addText(text);
  } else if (PySlice_Check(object) && depth < kMaxDepth) {
    add(':');
    for (const char *bound : {"start", "stop", "step"})
      addOption(nb::getattr(value, bound), depth + 1);
  } else if (isSequence(value) && depth < kMaxDepth) {
    nb::tuple items(value);
    add(PyTuple_Check(object) ? '(' : '[', static_cast<int64_t>(items.size()));
    for (nb::handle item : items)
      addOption(item, depth + 1);
  } else {
    isComplete = false;
  }
}

void Key::addSizes(nb::handle value) {
  nb::tuple items =
      isSequence(value) ? nb::tuple(value) : nb::make_tuple(value);
  add(isSequence(value) ? '{' : '=', static_cast<int64_t>(items.size()));
  for (nb::handle item : items) {
    if (PyLong_CheckExact(item.ptr())) {
      add('n');
      sizes.push_back(getInteger(item));
    } else {
      addOption(item, /*depth=*/1);
    }
  }
}

std::string Key::join() const {
  std::string bytes = kind;
  append(bytes, extents.data(), extents.size());
  append(bytes, sizes.data(), sizes.size());
  return bytes;
}
