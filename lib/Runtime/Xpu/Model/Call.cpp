//===- Call.cpp - The checks on one call of an operator -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Model/Call.h"

#include "Runtime/Xpu/Model/Shapes.h"

#include <cstring>

using namespace idxrt::xpu;
using namespace idxrt::xpu::model;

Call::Call(const char *name, api::Context *context) : operatorName(name) {
  if (machine->hooks.shouldFail(name))
    code = api::RUNTIME_ERROR;
  require(machine->contexts.count(context) != 0, "the context is not live");
  if (hasFailed())
    return;
  arch = context->dev().type() == api::kXPU2 ? Arch::KL2 : Arch::KL3;
  stream = context->get_stream();
}

Call::Call(const char *name, api::Context *context, Operator op, Scalar type)
    : Call(name, context) {
  if (!supports(arch, op, type))
    fail(api::NOT_IMPLEMENT,
         Complaint(getName(arch)) + " has no " + name + " of " + getName(type));
}

void Call::fail(int newCode, Complaint complaint) {
  if (hasFailed())
    return;
  code = newCode;
  complain(std::move(complaint));
}

void Call::require(bool condition, const char *complaint) {
  if (!condition)
    fail(api::INVALID_PARAM, complaint);
}

int64_t Call::checkShape(const char *name, const Shape &shape) {
  auto reject = [&](const char *what, int64_t number) {
    fail(api::INVALID_PARAM,
         Complaint("'") + name + "' has " + what + std::to_string(number));
  };
  if (shape.empty() || shape.size() > size_t{kMaxRank})
    reject("rank ", shape.size());
  for (int64_t extent : shape)
    if (extent <= 0)
      reject("an extent of ", extent);
  return countElements(shape);
}

void Call::checkAxis(int64_t axis, const Shape &shape) {
  if (axis < 0 || axis >= static_cast<int64_t>(shape.size()))
    fail(api::INVALID_PARAM, "axis " + std::to_string(axis) +
                                 " is out of range for rank " +
                                 std::to_string(shape.size()));
}

Shape Call::readTableShape(AnyVector xshape) {
  require(xshape.cpu && !xshape.xpu, "'xshape' must set 'cpu' and not 'xpu'");
  require(!machine->memory.isOnDevice(xshape.cpu),
          "'xshape' is not in host memory");
  if (xshape.len <= 0 || xshape.len > kMaxTableRank)
    fail(api::INVALID_PARAM, "'xshape' has rank " + std::to_string(xshape.len));
  if (hasFailed())
    return {};
  const auto *extents = static_cast<const int64_t *>(xshape.cpu);
  Shape shape(extents, extents + xshape.len);
  checkShape("xshape", shape);
  return shape;
}

const char *Call::input(const char *name, const void *start, int64_t count,
                        Scalar type) {
  return addOperand(name, start, count, type, Access::Read);
}

char *Call::output(const char *name, void *start, int64_t count, Scalar type) {
  return addOperand(name, start, count, type, Access::Write);
}

char *Call::inOut(const char *name, void *start, int64_t count, Scalar type) {
  return addOperand(name, start, count, type, Access::Update);
}

Complaint Call::checkOperand(const Region &region, int64_t count, Scalar type,
                             Access access) const {
  if (count <= 0)
    return region.quote() + " has a length of " + std::to_string(count);
  if (count > getMaxElements(arch))
    return region.quote() + " has too many elements for " + getName(arch);
  if (Complaint complaint = machine->memory.check(region); !complaint.empty())
    return complaint;
  if (region.start % getSize(type) != 0)
    return region.quote() + " is misaligned";
  if (arch == Arch::KL2 && region.crosses4GiB())
    return region.quote() + " crosses a 4 GiB boundary";
  for (const Operand &other : operands)
    if ((access != Access::Read || other.access != Access::Read) &&
        region.overlaps(other.region))
      return region.quote() + " overlaps " + other.region.quote();
  return {};
}

char *Call::addOperand(const char *name, const void *start, int64_t count,
                       Scalar type, Access access) {
  if (hasFailed())
    return nullptr;
  Region region(name, start, multiplyCounts(count, getSize(type)));
  Complaint complaint = checkOperand(region, count, type, access);
  if (!complaint.empty()) {
    fail(api::INVALID_PARAM, std::move(complaint));
    return nullptr;
  }
  char *bytes = machine->memory.getBytes(region);
  if (!bytes)
    fail(api::RUNTIME_ERROR, "the host is out of memory");
  operands.push_back({region, access, bytes});
  return bytes;
}

int Call::enqueue(std::function<Complaint()> work) {
  if (hasFailed())
    return code;
  Task task{operatorName, {}, {}};
  for (const Operand &operand : operands)
    task.regions.push_back(operand.region);
  task.run = [operands = std::move(operands), work = std::move(work)] {
    for (const Operand &operand : operands)
      if (operand.access == Access::Write)
        std::memset(operand.bytes, kPoison, operand.region.size);
    return work();
  };
  machine->streams.enqueue(stream, std::move(task));
  return code;
}
