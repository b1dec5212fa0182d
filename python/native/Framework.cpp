//===- Framework.cpp - Arrays, and the libraries that they come from ------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Framework.h"

#include "idx-c/Ops.h"

#include <algorithm>
#include <unordered_map>

using namespace idxpy;
using namespace idxpy::dlpack;

//===----------------------------------------------------------------------===//
// Element types
//===----------------------------------------------------------------------===//

/// In the order of `IdxElementType`.
static constexpr TypeCode kCodes[] = {
    kBool,       kInt,        kInt,           kInt,    kInt,      kUInt,
    kUInt,       kUInt,       kUInt,          kFloat,  kBFloat,   kFloat,
    kFloat,      kComplex,    kComplex,       kF8E5M2, kF8E4M3,   kF8E4M3FN,
    kF8E5M2FNUZ, kF8E4M3FNUZ, kF8E4M3B11FNUZ, kF8E3M4, kF8E8M0FNU};
static_assert(std::size(kCodes) == IdxElementF8E8M0FNU + 1);

nb::handle idxpy::getElementName(int32_t elementType) {
  static nb::handle names[std::size(kCodes)];
  if (!names[elementType].is_valid())
    names[elementType] =
        nb::str(idxElementTypeGetNumPyName(elementType)).release();
  return names[elementType];
}

/// Returns the type that is called `typeName` or, if that is None, the one of
/// `code`. Returns -1 if there is none.
static int32_t findElement(uint8_t code, size_t bits, nb::handle typeName) {
  for (int32_t type = 0; type <= IdxElementF8E8M0FNU; ++type)
    if ((typeName.is_none() ? kCodes[type] == code
                            : typeName.equal(getElementName(type))) &&
        bits == 8 * idxElementTypeGetSize(type))
      return type;
  return -1;
}

nb::tuple idxpy::makeTuple(const int64_t *values, int32_t count) {
  nb::list list;
  for (int32_t position = 0; position < count; ++position)
    list.append(values[position]);
  return nb::tuple(list);
}

//===----------------------------------------------------------------------===//
// Finding a framework
//===----------------------------------------------------------------------===//

static nb::module_ getAdapters() {
  return nb::module_::import_("idx._frameworks");
}

/// By adapter, and by each array type that was seen.
static auto &known = *new std::unordered_map<PyObject *, Framework *>;

static Framework &remember(nb::handle key, Framework &framework) {
  // The reference keeps another object from taking the key's address.
  return *known.try_emplace(key.inc_ref().ptr(), &framework).first->second;
}

static Framework &getFor(nb::handle adapter) {
  auto found = known.find(adapter.ptr());
  return found != known.end() ? *found->second
                              : remember(adapter, *new Framework(adapter));
}

Framework &Framework::of(nb::handle array, nb::handle name) {
  auto found = known.find(array.type().ptr());
  if (found != known.end())
    return *found->second;
  return remember(array.type(),
                  getFor(getAdapters().attr("find")(array, name)));
}

Framework &Framework::getNumPy() { return getFor(getAdapters().attr("NUMPY")); }

Framework::Framework(nb::handle adapter)
    : adapter(nb::borrow(adapter)), checkMethod(adapter.attr("check")),
      bufferType(adapter.attr("buffer_type")),
      hasUnsignedStrides(nb::cast<bool>(adapter.attr("has_unsigned_strides"))) {
  if (nb::cast<bool>(adapter.attr("has_streams")))
    getStreamMethod = adapter.attr("get_stream");
  nb::object capsule = adapter.attr("exchange");
  constexpr const char *kName = "dlpack_exchange_api";
  if (!PyCapsule_IsValid(capsule.ptr(), kName))
    return;
  const auto *offered =
      static_cast<const Exchange *>(PyCapsule_GetPointer(capsule.ptr(), kName));
  if (offered->version.major == 1 && offered->describe)
    exchange = offered;
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

[[noreturn]] static void reject(nb::handle type, nb::handle name,
                                const std::string &fault) {
  raise(type, std::string(nb::str(name).c_str()) + " " + fault);
}

/// Leaves `capsule` the owner, so that it frees the tensor in the end.
static Tensor open(nb::handle capsule, nb::handle name, bool isWritten) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor"))
    return *static_cast<Tensor *>(
        PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  constexpr const char *kName = "dltensor_versioned";
  if (!PyCapsule_IsValid(capsule.ptr(), kName))
    reject(PyExc_TypeError, name, "must give a DLPack capsule, but does not");
  const auto *versioned = static_cast<VersionedTensor *>(
      PyCapsule_GetPointer(capsule.ptr(), kName));
  if (versioned->version.major != 1)
    reject(PyExc_TypeError, name,
           "must follow DLPack 1, but follows version " +
               std::to_string(versioned->version.major));
  if (isWritten && (versioned->flags & VersionedTensor::kIsReadOnly))
    reject(PyExc_ValueError, name, "is written, but the array is read-only");
  if (isWritten && (versioned->flags & VersionedTensor::kIsCopied))
    reject(PyExc_ValueError, name,
           "is written, but its library shares only a copy of it");
  return versioned->tensor;
}

static void setLayout(IdxBuffer &buffer, const Tensor &tensor) {
  buffer.data = static_cast<char *>(tensor.data) + tensor.byteOffset;
  buffer.rank = tensor.rank;
  std::copy_n(tensor.shape, tensor.rank, buffer.shape);
  uint64_t dense = 1;
  for (int32_t axis = tensor.rank; axis-- > 0; dense *= tensor.shape[axis])
    buffer.strides[axis] =
        tensor.strides ? tensor.strides[axis] : static_cast<int64_t>(dense);
}

/// Divides each stride's bytes by the element's size again, as a signed number.
static void restoreSigns(IdxBuffer &buffer) {
  size_t size = idxElementTypeGetSize(buffer.elementType);
  for (int64_t &stride : buffer.strides)
    stride = static_cast<int64_t>(stride * size) / static_cast<int64_t>(size);
}

/// A format has no prefix if its elements are aligned and in this machine's
/// byte order.
static int32_t findElement(const Py_buffer &view) {
  static constexpr std::pair<std::string_view, TypeCode> kFormats[] = {
      {"f", kFloat}, {"l", kInt},  {"i", kInt},      {"d", kFloat},
      {"e", kFloat}, {"?", kBool}, {"b", kInt},      {"h", kInt},
      {"q", kInt},   {"B", kUInt}, {"H", kUInt},     {"I", kUInt},
      {"L", kUInt},  {"Q", kUInt}, {"Zf", kComplex}, {"Zd", kComplex}};
  for (auto [format, code] : kFormats)
    if (format == view.format)
      return findElement(code, 8 * view.itemsize, nb::none());
  return -1;
}

bool Framework::describePlain(Array &array) const {
  if (!array.object.type().is(bufferType))
    return false;
  Py_buffer view;
  if (PyObject_GetBuffer(array.object.ptr(), &view,
                         array.isWritten ? PyBUF_RECORDS : PyBUF_RECORDS_RO) !=
      0) {
    PyErr_Clear();
    return false;
  }
  IdxBuffer buffer{view.buf, findElement(view), view.ndim, {}, {}, nullptr};
  bool isPlain = buffer.elementType >= 0 && view.ndim <= IDX_MAX_RANK;
  for (int axis = 0; isPlain && axis < view.ndim; ++axis) {
    buffer.shape[axis] = view.shape[axis];
    buffer.strides[axis] = view.strides[axis] / view.itemsize;
    isPlain = view.strides[axis] % view.itemsize == 0;
  }
  PyBuffer_Release(&view);
  if (isPlain)
    array.buffer = buffer;
  return isPlain;
}

Array Framework::describe(nb::object array, nb::handle name, bool isWritten) {
  Array result = wrap(std::move(array), isWritten);
  if (describePlain(result))
    return result;

  Tensor tensor{};
  nb::object typeName = nb::none();
  if (!exchange || exchange->describe(result.object.ptr(), &tensor) != 0) {
    // The adapter words a failure better than the library does.
    PyErr_Clear();
    nb::object exported = adapter.attr("export")(result.object, name);
    result.capsule = exported[0];
    typeName = exported[1];
    tensor = open(result.capsule, name, isWritten);
  }

  if (tensor.rank < 0 || tensor.rank > IDX_MAX_RANK)
    reject(PyExc_ValueError, name,
           "must have at most " + std::to_string(IDX_MAX_RANK) +
               " dimensions, but has " + std::to_string(tensor.rank));
  setLayout(result.buffer, tensor);
  result.buffer.elementType = findElement(tensor.code, tensor.bits, typeName);
  if (result.buffer.elementType < 0 || tensor.lanes != 1)
    reject(PyExc_TypeError, name,
           std::string("has the unsupported element type ") +
               nb::str(nb::getattr(result.object, "dtype", typeName)).c_str());
  if (hasUnsignedStrides)
    restoreSigns(result.buffer);

  if (tensor.deviceType == kCuda || tensor.deviceType == kCudaManaged)
    result.device = tensor.ordinal;
  else if (tensor.deviceType != kHost && tensor.deviceType != kCudaPinned)
    reject(PyExc_ValueError, name,
           "must be on the host or a CUDA device, but has DLPack's device "
           "type " +
               std::to_string(tensor.deviceType));
  return result;
}

Array Framework::import(nb::handle array, nb::handle name, bool isWritten) {
  if (Array result = wrap(nb::borrow(array), isWritten); describePlain(result))
    return result;
  return describe(checkMethod(array, name, isWritten), name, isWritten);
}

Array Framework::allocate(const IdxBuffer &form, int device) {
  int current = kOnHost;
  if (device != kOnHost)
    check(idxCudaGetCurrentDevice(&current));
  nb::object &allocator = allocators[{form.elementType, device, current}];
  if (!allocator.is_valid())
    allocator =
        adapter.attr("get_allocator")(getElementName(form.elementType), device);

  int64_t strides[IDX_MAX_RANK];
  uint64_t dense = 1;
  for (int32_t axis = form.rank; axis-- > 0;
       dense *= std::max<int64_t>(form.shape[axis], 1))
    strides[axis] = static_cast<int64_t>(dense);
  auto parts = nb::borrow<nb::tuple>(allocator);
  static nb::handle name = nb::str("a result").release();
  Array array = describe(parts[0](makeTuple(form.shape, form.rank),
                                  makeTuple(strides, form.rank), parts[1]),
                         name, /*isWritten=*/false);
  if (array.device != device)
    raise(PyExc_RuntimeError, getName() + " put a result on another device");
  array.isWritten = array.isBlank = true;
  return array;
}

Array Framework::allocateBytes(size_t size, int device) {
  // Rounded up, so that it can be viewed as any element type.
  auto rounded = static_cast<int64_t>((size + 15) / 16 * 16);
  return allocate({nullptr, IdxElementU8, 1, {rounded}, {}, nullptr}, device);
}

static bool isSameView(const IdxBuffer &lhs, const IdxBuffer &rhs) {
  return lhs.data == rhs.data && lhs.elementType == rhs.elementType &&
         std::equal(lhs.shape, lhs.shape + lhs.rank, rhs.shape,
                    rhs.shape + rhs.rank) &&
         std::equal(lhs.strides, lhs.strides + lhs.rank, rhs.strides);
}

nb::object Framework::view(const Array &owner, const IdxBuffer &buffer) const {
  if (owner.isWritten && isSameView(owner.buffer, buffer))
    return owner.object;
  return adapter.attr("view")(owner.object, getElementName(buffer.elementType),
                              makeTuple(buffer.shape, buffer.rank),
                              makeTuple(buffer.strides, buffer.rank),
                              static_cast<char *>(buffer.data) -
                                  static_cast<char *>(owner.buffer.data));
}

void *Framework::getStream(int device) const {
  if (!hasStreams())
    return nullptr;
  void *stream = nullptr;
  if (exchange && exchange->getStream(kCuda, device, &stream) == 0)
    return stream;
  PyErr_Clear();
  stream = PyLong_AsVoidPtr(getStreamMethod(device).ptr());
  if (PyErr_Occurred())
    throw nb::python_error();
  return stream;
}
