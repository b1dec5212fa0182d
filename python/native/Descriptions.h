//===- Descriptions.h - The descriptions of idx-c/Ops.h, for Python -------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_DESCRIPTIONS_H
#define IDX_PYTHON_NATIVE_DESCRIPTIONS_H

#include "Errors.h"
#include "idx-c/Ops.h"

#include <memory>
#include <vector>

namespace idxpy {

/// The description of an op, with all that it points to.
class Op {
public:
  /// Returns a zeroed description, for the caller to fill in.
  template <typename Description>
  Description &start(IdxOpKind kind) {
    Description &description = keep(Description{});
    description.op = {kind, sizeof(Description), nullptr};
    header = &description.op;
    return description;
  }

  /// Returns a copy of `part` that lasts as long as the op.
  template <typename Part>
  Part &keep(Part part) {
    auto kept = std::make_shared<Part>(std::move(part));
    parts.push_back(kept);
    return *kept;
  }

  /// Lets `resize` change `size`, or the extents of `shape`.
  void addSize(int64_t &size) { sizes.push_back(&size); }
  void addSizes(IdxShape &shape);

  /// Gives those the first of `values`, in turn.
  void resize(const std::vector<int64_t> &values);

  const IdxOp *get() const { return header; }

  /// Returns the description, whose messages now use `names` for the operands.
  const IdxOp *withNames(std::vector<std::string> names);

private:
  IdxOp *header = nullptr;
  std::vector<std::shared_ptr<void>> parts;
  std::vector<int64_t *> sizes;
};

/// Adds `Op` and the types of its fields to `module`.
void bindDescriptions(nb::module_ &module);

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_DESCRIPTIONS_H
