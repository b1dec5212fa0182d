//===- Fork.cpp - A choice between two of PyTorch's kernels ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Torch/Fork.h"

#include "Torch/LibTorch.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>

namespace nb = nanobind;
using namespace idxpy;
using namespace nb::literals;
using libtorch::Tensor;

//===----------------------------------------------------------------------===//
// Filters
//===----------------------------------------------------------------------===//

namespace {
/// The sizes of a call, or the least that are of interest.
struct Sizes {
  /// How many indices can meet.
  int64_t rivals;
  /// All that the indices address.
  int64_t elements;
  /// Those of them that share an index, on the axes after its own.
  int64_t rowElements;
  /// For a gather on a GPU, what `estimateSavedBytes` gives.
  int64_t savedBytes;
};

/// Says which calls of an operator are of interest. Its first argument is the
/// table, or a gradient of it. A set of dtypes has a bit for each.
struct Filter {
  bool accepts(const boxed::Value *arguments) const;
  bool writesOneValue(const boxed::Value *arguments) const;

  uint64_t dataTypes;
  uint64_t indexTypes;
  Sizes least;
  /// The data types of which `least` asks only for rivals.
  uint64_t urgentTypes;
  /// Whether each index addresses one element, and not a slice.
  bool isElementwise;

  // These are positions of arguments.

  /// One index, or a list with an entry for each leading axis.
  size_t index;
  std::optional<size_t> axis;
  std::optional<size_t> values;
  std::optional<size_t> accumulate;
};
} // namespace

static bool contains(uint64_t dtypes, const Tensor &tensor) {
  return tensor.dtype < 64 && (dtypes >> tensor.dtype & 1);
}

/// Returns 1 for an axis that `tensor` lacks, as the kernel will refuse it.
static int64_t getExtent(const Tensor &tensor, int64_t axis) {
  axis += axis < 0 ? tensor.rank : 0;
  return 0 <= axis && axis < tensor.rank ? tensor.shape[axis] : 1;
}

/// Returns the time that idx saves on a gather, as the bytes of a copy.
static int64_t estimateSavedBytes(int64_t numRows, int64_t rowBytes,
                                  bool isAlongFirstAxis) {
  // PyTorch copies an aligned row at full speed, but gives a block to each.
  constexpr int64_t kVectorBytes = 16, kBlockBytes = 1024;
  bool isAligned = isAlongFirstAxis && rowBytes % kVectorBytes == 0;
  return numRows * (isAligned ? std::max<int64_t>(kBlockBytes - rowBytes, 0)
                              : rowBytes / 2);
}

/// Returns the product of the extents after `axis`. With `mustRepeat`, it is 1
/// unless the tensor is the same all along them.
static int64_t countAfter(const Tensor &tensor, int64_t axis, bool mustRepeat) {
  axis += axis < 0 ? tensor.rank : 0;
  int64_t count = 1;
  for (int64_t inner = tensor.rank - 1; inner > axis && inner >= 0; --inner) {
    if (mustRepeat && tensor.shape[inner] > 1 && tensor.strides[inner] != 0)
      return 1;
    count *= tensor.shape[inner];
  }
  return count;
}

bool Filter::writesOneValue(const boxed::Value *arguments) const {
  return values && !arguments[*accumulate].flag &&
         Tensor(arguments[*values]).countElements() == 1;
}

bool Filter::accepts(const boxed::Value *arguments) const {
  if (!Tensor::isIn(arguments[0]))
    return false;
  Tensor table(arguments[0]);
  int64_t sliceSize = table.countElements();
  if (sliceSize == 0 || !contains(dataTypes, table) ||
      writesOneValue(arguments))
    return false;

  const boxed::Value &given = arguments[index];
  boxed::Values parts = given.tag == boxed::Value::kTensor
                            ? boxed::Values{&given, &given + 1}
                            : given.list->elements;
  int64_t numRivals = 0, rowSize = 0;
  bool isAlongFirstAxis = true;
  for (const boxed::Value &part : parts) {
    if (!Tensor::isIn(part))
      continue;
    Tensor indices(part);
    if (!contains(indexTypes, indices) || indices.countElements() == 0)
      return false;
    int64_t addressed = axis ? arguments[*axis].integer : &part - parts.first;
    isAlongFirstAxis &= addressed == 0 || addressed == -table.rank;
    numRivals =
        std::max(numRivals, isElementwise ? getExtent(indices, addressed)
                                          : indices.countElements());
    sliceSize = isElementwise ? indices.countElements() / numRivals
                              : sliceSize / getExtent(table, addressed);
    rowSize =
        countAfter(isElementwise ? indices : table, addressed, isElementwise);
  }
  bool isLarge =
      numRivals * sliceSize >= least.elements && rowSize >= least.rowElements &&
      estimateSavedBytes(numRivals, sliceSize * table.getElementSize(),
                         isAlongFirstAxis) >= least.savedBytes;
  return numRivals >= least.rivals && (isLarge || contains(urgentTypes, table));
}

//===----------------------------------------------------------------------===//
// Forks
//===----------------------------------------------------------------------===//

namespace {
struct Route {
  Filter filter;
  size_t numArguments;
  boxed::Kernel declined;
  boxed::Kernel accepted;
};
} // namespace

static constexpr size_t kMaxRoutes = 64;
static std::array<Route, kMaxRoutes> routes;

/// A kernel that is a plain function has no state, so each route has its own.
template <size_t Number>
static void follow(void *, const void *op, uint64_t keys,
                   boxed::Values *stack) {
  const Route &route = routes[Number];
  const boxed::Kernel &next =
      route.filter.accepts(stack->end() - route.numArguments) ? route.accepted
                                                              : route.declined;
  next.function(next.functor, op, keys, stack);
}

template <size_t... Numbers>
static boxed::Kernel::Function getFollower(size_t number,
                                           std::index_sequence<Numbers...>) {
  return std::array{follow<Numbers>...}.at(number);
}

namespace {
/// The caller keeps both kernels alive.
class Fork {
public:
  /// Declined calls will go to the kernel that the slot now has.
  Fork(std::string name, std::string overload, std::string keyName,
       uint16_t key)
      : slot{std::move(name), std::move(overload), std::move(keyName), key},
        declined(slot.getKernel()) {}

  /// Accepted calls go to the kernel that the slot has by now. No other open
  /// fork may have the same `number`.
  void open(size_t number, const Filter &filter, size_t numArguments) {
    routes.at(number) = {filter, numArguments, declined, slot.getKernel()};
    registration = slot.registerKernel(
        getFollower(number, std::make_index_sequence<kMaxRoutes>()));
  }

  void close() { registration.reset(); }

private:
  libtorch::Slot slot;
  boxed::Kernel declined;
  std::shared_ptr<void> registration;
};
} // namespace

void idxpy::bindForks(nb::module_ &module) {
  using Position = std::optional<size_t>;
  nb::class_<Sizes>(module, "Sizes")
      .def(nb::init<int64_t, int64_t, int64_t, int64_t>(), "rivals"_a = 2,
           "elements"_a = 0, "row_elements"_a = 0, "saved_bytes"_a = 0);
  nb::class_<Filter>(module, "Filter")
      .def(nb::init<uint64_t, uint64_t, Sizes, uint64_t, bool, size_t, Position,
                    Position, Position>(),
           "data_types"_a, "index_types"_a, "least"_a, "urgent_types"_a,
           "is_elementwise"_a, "index"_a, "axis"_a.none(), "values"_a.none(),
           "accumulate"_a.none());
  nb::class_<Fork>(module, "Fork")
      .def(nb::init<std::string, std::string, std::string, uint16_t>())
      .def("open", &Fork::open)
      .def("close", &Fork::close);
}
