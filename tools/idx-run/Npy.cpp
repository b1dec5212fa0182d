//===- Npy.cpp - NumPy's .npy files ---------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"

using namespace idxrun;
using namespace llvm;

static constexpr StringLiteral kMagic = "\x93NUMPY";

/// NumPy has no codes for the 8-bit floats, and skips this comment after the
/// header's dictionary.
static constexpr StringLiteral kFloat8Comment = " # idx: ";

/// Returns NumPy's code for a type, without the byte order.
static std::string getTypeCode(int32_t elementType) {
  StringRef name = idxElementTypeGetName(elementType);
  char kind = name.front();
  if (elementType == IdxElementI1)
    kind = 'b';
  else if (elementType == IdxElementBF16 || isFloat8(elementType))
    kind = 'V';
  return kind + std::to_string(idxElementTypeGetSize(elementType));
}

namespace {
struct Header {
  StringRef type;
  bool isFortranOrder;
  Shape shape;
  /// The name of an 8-bit float, in a file that idx-run wrote.
  StringRef float8;
};
} // namespace

/// Returns what follows `key` in the header's dictionary.
static StringRef findValue(StringRef dictionary, StringRef key) {
  return dictionary.split(key).second.split(':').second.ltrim();
}

/// Names the files that are often taken for a .npy file.
static StringRef guessFormat(StringRef contents) {
  if (contents.starts_with("PK"))
    return ", but a zip archive such as .npz; save the one array with np.save";
  if (contents.starts_with("\x80"))
    return ", but a pickle; save the array with np.save";
  return "";
}

/// Parses the header, and moves `contents` past it.
static Expected<Header> consumeHeader(StringRef &contents) {
  if (!contents.consume_front(kMagic))
    return createStringError("not a .npy file" + guessFormat(contents));
  if (contents.size() < 6)
    return createStringError("the header is cut short");
  int version = static_cast<uint8_t>(contents[0]);
  if (version < 1 || version > 3)
    return createStringError(
        formatv("the format version must be 1, 2 or 3, but is {0}", version));
  const char *field = contents.data() + 2;
  size_t size = version == 1 ? support::endian::read16le(field)
                             : support::endian::read32le(field);
  contents = contents.drop_front(version == 1 ? 4 : 6);
  if (contents.size() < size)
    return createStringError("the header is cut short");
  StringRef dictionary = contents.take_front(size);
  contents = contents.drop_front(size);

  StringRef type = findValue(dictionary, "descr");
  StringRef order = findValue(dictionary, "fortran_order");
  StringRef shape = findValue(dictionary, "shape");
  if (type.empty() || !StringRef("'\"").contains(type.front()) ||
      !(order.starts_with("True") || order.starts_with("False")) ||
      !shape.consume_front("(") || !shape.contains(')'))
    return createStringError("the header does not describe a plain array");

  Header header{type.drop_front().split(type.front()).first,
                order.starts_with("True"),
                {},
                dictionary.split(kFloat8Comment).second.trim()};
  SmallVector<StringRef> extents;
  SplitString(shape.split(')').first, extents, ", L");
  for (StringRef extent : extents)
    if (!to_integer(extent, header.shape.emplace_back(), 10) ||
        header.shape.back() < 0)
      return createStringError("the header has the extent '" + extent + "'");
  if (header.shape.size() > IDX_MAX_RANK)
    return createStringError(formatv("the rank must be at most {0}, but is {1}",
                                     IDX_MAX_RANK, header.shape.size()));
  return header;
}

/// Fails if `header` shows that the elements are not of `elementType`.
static Error checkElements(const Header &header, int32_t elementType) {
  StringRef name = idxElementTypeGetName(elementType);
  // ml_dtypes saves f8E5M2 as '<f1', and all its other bytes as '<V1'.
  bool isE5M2 = elementType == IdxElementF8E5M2;
  std::string wanted = isE5M2 ? "f1" : getTypeCode(elementType);
  auto refuse = [&](const Twine &found) {
    return createStringError("the elements must be " + name + " ('" + wanted +
                             "'), but are " + found);
  };
  StringRef code = header.type.ltrim("<>|=");
  if (code.starts_with("O"))
    return refuse("pickled objects");
  if (code == "V1" && !header.float8.empty())
    return header.float8 == name ? Error::success() : refuse(header.float8);
  // NumPy's own raw bytes, which have no byte order, claim no type.
  if (code == wanted || (isE5M2 && header.type == "|V1"))
    return Error::success();
  return refuse("'" + header.type + "'" + (code == "f1" ? " (f8E5M2)" : ""));
}

Expected<HostArray> idxrun::parseNpy(StringRef contents, int32_t elementType) {
  Expected<Header> header = consumeHeader(contents);
  if (!header)
    return header.takeError();
  if (Error error = checkElements(*header, elementType))
    return error;

  uint64_t size = idxElementTypeGetSize(elementType);
  for (int64_t extent : header->shape)
    size = SaturatingMultiply<uint64_t>(size, extent);
  if (contents.size() != size)
    return createStringError(
        formatv("the shape calls for {0} bytes of data, but there are {1}",
                size, contents.size()));
  Expected<HostArray> array = HostArray::create(elementType, header->shape);
  if (!array)
    return array;

  Shape dense = getDenseStrides(header->shape);
  Shape stored = dense;
  if (header->isFortranOrder)
    stored = Shape(reverse(getDenseStrides(Shape(reverse(header->shape)))));
  MutableArrayRef<char> bytes = array->getBytes();
  copyStrided(header->shape, array->getElementSize(), contents.begin(), stored,
              bytes.data(), dense);
  if (header->type.starts_with(">"))
    for (char *at = bytes.begin(); at != bytes.end();
         at += array->getScalarSize())
      std::reverse(at, at + array->getScalarSize());
  return array;
}

Expected<HostArray> idxrun::readNpy(StringRef path, int32_t elementType) {
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return createFileError(path, file.getError());
  Expected<HostArray> array = parseNpy((*file)->getBuffer(), elementType);
  if (!array)
    return createFileError(path, array.takeError());
  return array;
}

void idxrun::writeNpy(raw_ostream &os, const HostArray &array) {
  std::string dictionary = "{'descr': '<" +
                           getTypeCode(array.getElementType()) +
                           "', 'fortran_order': False, 'shape': (";
  for (int64_t extent : array.getShape())
    dictionary += std::to_string(extent) + ", ";
  dictionary += ")}";
  if (isFloat8(array.getElementType()))
    dictionary +=
        kFloat8Comment.str() + idxElementTypeGetName(array.getElementType());
  // The data starts at a multiple of 64 bytes.
  size_t prefix = kMagic.size() + 4;
  dictionary.resize(alignTo(prefix + dictionary.size() + 1, 64) - prefix, ' ');
  dictionary.back() = '\n';

  os << kMagic << '\1' << '\0';
  support::endian::write<uint16_t>(os, dictionary.size(), endianness::little);
  os << dictionary;
  os.write(array.getBytes().data(), array.getBytes().size());
}
