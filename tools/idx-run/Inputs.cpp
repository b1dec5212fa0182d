//===- Inputs.cpp - Arguments from the command line -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Inputs.h"

#include "Npy.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cerrno>
#include <numeric>
#include <random>

using namespace idxrun;
using namespace llvm;

using Random = std::mt19937_64;

static bool isSigned(int32_t elementType) {
  return elementType >= IdxElementI8 && elementType <= IdxElementI64;
}

std::optional<double> idxrun::parseReal(StringRef text,
                                        const fltSemantics &format) {
  double value = 0;
  errno = 0;
  if (text.empty() || !to_float(text, value))
    return std::nullopt;
  bool isExactlySpecial = errno != ERANGE && !APFloat(value).isFiniteNonZero();
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(format, APFloat::rmNearestTiesToEven, &losesInfo);
  if (!isExactlySpecial && !rounded.isFiniteNonZero())
    return std::nullopt;
  return value;
}

static Expected<HostArray> parseScalar(StringRef text, int32_t elementType) {
  HostArray array = cantFail(HostArray::create(elementType, {}));
  auto refuse = [&](const Twine &rule) {
    return createStringError("'" + text + "' is not a number of type " +
                             idxElementTypeGetName(elementType) + ", " + rule);
  };
  if (isFloat8(elementType))
    return refuse("which must come from a .npy file");

  if (const fltSemantics *format = getFloatFormat(elementType)) {
    std::optional<double> real = parseReal(text, *format);
    if (!real)
      return refuse(formatv(
          "whose magnitudes other than 0 and inf are from {0:e2} to {1:e4}",
          APFloat::getSmallest(*format).convertToDouble(),
          APFloat::getLargest(*format).convertToDouble()));
    array.setReal(0, *real);
    return array;
  }

  unsigned bits = elementType == IdxElementI1 ? 1 : array.getScalarSize() * 8;
  if (isSigned(elementType)) {
    int64_t integer = 0;
    if (!to_integer(text, integer, 10) || !isIntN(bits, integer))
      return refuse(
          formatv("an integer from {0} to {1}", minIntN(bits), maxIntN(bits)));
    array.setBits(0, integer);
    return array;
  }
  uint64_t natural = 0;
  if (!to_integer(text, natural, 10) || !isUIntN(bits, natural))
    return refuse(formatv("an integer from 0 to {0}", maxUIntN(bits)));
  array.setBits(0, natural);
  return array;
}

/// Creates the array for "random" or "random:2x3", still without values.
static Expected<HostArray>
createRandom(StringRef text, const IdxValueType &type, int64_t dynamicExtent) {
  Shape shape(type.shape, type.shape + type.rank);
  replace(shape, int64_t{IDX_DYNAMIC}, dynamicExtent);
  if (text.consume_front("random:")) {
    shape.clear();
    SmallVector<StringRef> extents;
    text.split(extents, 'x');
    for (StringRef extent : extents)
      if (!to_integer(extent, shape.emplace_back(), 10))
        return createStringError("'" + text + "' is not a shape like 2x3");
  }
  return HostArray::create(type.elementType, shape);
}

static void fillWithData(HostArray &array, Random &random) {
  std::uniform_real_distribution<double> reals(-1, 1);
  uint64_t mask = array.getElementType() == IdxElementI1 ? 1 : UINT64_MAX;
  for (size_t scalar : seq(array.getNumScalars())) {
    if (getFloatFormat(array.getElementType()))
      array.setReal(scalar, reals(random));
    else
      array.setBits(scalar, random() & mask);
  }
}

/// Fills `array` with indices below `bound` that keep the promises of `use`.
static void fillWithIndices(HostArray &array, const IdxIndexUse &use,
                            int64_t bound, Random &random) {
  uint64_t limit =
      std::clamp<int64_t>(bound, 1, maxIntN(array.getScalarSize() * 8));
  std::vector<uint64_t> indices(array.getNumScalars());
  uint64_t spacing = std::max<uint64_t>(limit / (indices.size() + 1), 1);
  for (auto [position, index] : enumerate(indices))
    index =
        (use.isUnique ? position * spacing + random() % spacing : random()) %
        limit;
  if (use.isSorted)
    sort(indices);
  else
    std::shuffle(indices.begin(), indices.end(), random);
  for (auto [position, index] : enumerate(indices))
    array.setBits(position, index);
}

/// Returns a guess at the least dynamic extent that an index could address.
static int64_t getLeastDynamicExtent(IdxFunction function,
                                     ArrayRef<HostArray> arrays,
                                     int64_t fallback) {
  int64_t least = INT64_MAX;
  for (auto [position, array] : enumerate(arrays)) {
    const IdxValueType &type = *idxFunctionGetArgumentType(function, position);
    if (idxFunctionGetIndexUse(function, position))
      continue;
    if (type.kind == IdxValueScalar && type.elementType == IdxElementI64)
      least = std::min<int64_t>(least, array.getBits(0));
    for (auto [extent, declared] : zip(array.getShape(), type.shape))
      if (declared == IDX_DYNAMIC)
        least = std::min(least, extent);
  }
  return least == INT64_MAX ? fallback : least;
}

Expected<std::vector<HostArray>>
idxrun::makeInputs(IdxFunction function, const InputOptions &options) {
  size_t count = idxFunctionGetNumArguments(function);
  if (options.inputs.size() > count)
    return createStringError(
        formatv("'{0}' takes {1} arguments, but there are {2} inputs",
                idxFunctionGetName(function), count, options.inputs.size()));

  Random random(options.seed);
  std::vector<HostArray> arrays;
  SmallVector<size_t> randomIndices;
  for (size_t position : seq(count)) {
    const IdxValueType &type = *idxFunctionGetArgumentType(function, position);
    StringRef text = position < options.inputs.size()
                         ? StringRef(options.inputs[position])
                         : "random";
    bool isRandom = text == "random" || text.starts_with("random:");
    bool isScalar = type.kind == IdxValueScalar;
    Expected<HostArray> array =
        isRandom ? createRandom(text, type, options.dynamicExtent)
        : isScalar && !text.ends_with(".npy")
            ? parseScalar(text, type.elementType)
            : readNpy(text, type.elementType);
    if (!array)
      return createStringError(
          formatv("input #{0}: {1}", position, toString(array.takeError())));
    if (array->getShape().size() != static_cast<size_t>(type.rank))
      return createStringError(
          formatv("input #{0} must have rank {1}, but is {2}", position,
                  type.rank, array->formatType()));

    if (isRandom && idxFunctionGetIndexUse(function, position))
      randomIndices.push_back(position);
    else if (isRandom && isScalar && type.elementType == IdxElementI64)
      array->setBits(0, options.dynamicExtent);
    else if (isRandom)
      fillWithData(*array, random);
    arrays.push_back(std::move(*array));
  }

  int64_t dynamicBound =
      getLeastDynamicExtent(function, arrays, options.dynamicExtent);
  for (size_t position : randomIndices) {
    const IdxIndexUse &use = *idxFunctionGetIndexUse(function, position);
    int64_t bound = use.addressesDynamicExtent
                        ? std::min(use.staticBound, dynamicBound)
                        : use.staticBound;
    if (use.isUnique &&
        static_cast<int64_t>(arrays[position].getNumScalars()) > bound)
      return createStringError(
          formatv("input #{0} is promised to be unique, and cannot be made up "
                  "from the {1} indices of one axis; pass a file",
                  position, bound));
    fillWithIndices(arrays[position], use, bound, random);
  }
  return arrays;
}
