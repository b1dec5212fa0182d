//===- Plan.cpp - How a description is to be run --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Plan/Plan.h"

#include "Codegen/Combiner.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// Variants
//===----------------------------------------------------------------------===//

/// Returns the widths of arithmetic that the run time may call for.
static SmallVector<unsigned, 2> chooseIndexBits(ArrayRef<Int> bounds,
                                                const PlannerOptions &options) {
  auto isTooHigh = [](Int bound) {
    return static_cast<uint64_t>(bound.getConstant().value_or(0)) >
           kMax32BitBound;
  };
  if (options.minIndexBits == 64 || llvm::any_of(bounds, isTooHigh))
    return {64};
  if (llvm::all_of(bounds,
                   [](Int bound) { return bound.getConstant().has_value(); }))
    return {32};
  return {32, 64};
}

/// Returns the numbers of lanes that the run time may call for, widest first.
static SmallVector<unsigned> vectorize(const Description &description,
                                       const VectorRules &rules,
                                       const PlannerOptions &options) {
  SmallVector<unsigned> choices;
  unsigned lanes = options.getMostLanes(description.scalarBytes);
  for (; !rules.mustHold(lanes); lanes /= 2)
    if (rules.mayHold(lanes))
      choices.push_back(lanes);
  choices.push_back(lanes);
  return choices;
}

Plan kernels::startPlan(StringRef strategy, const Description &description,
                        const VectorRules &rules, const PlannerOptions &options,
                        std::optional<Int> mostScalars) {
  Plan plan;
  plan.strategy = strategy;
  plan.vectorRules = &rules;
  plan.maxBlocks = options.maxBlocks;
  plan.bounds = description.bounds;
  plan.bounds.front() = mostScalars.value_or(plan.bounds.front());
  plan.amount = plan.bounds.front().getConstant();

  SmallVector<unsigned, 2> indexBits = chooseIndexBits(plan.bounds, options);
  SmallVector<unsigned> choices = vectorize(description, rules, options);
  for (unsigned bits : indexBits) {
    for (unsigned lanes : choices) {
      // Each variant costs compile time, and a huge misaligned array is rare.
      bool isFallback = bits != indexBits.front();
      if (!isFallback || lanes == choices.front() || lanes == choices.back())
        plan.variants.push_back({bits, lanes});
    }
  }
  return plan;
}

Plan kernels::startScalarPlan(StringRef strategy,
                              const Description &description,
                              const PlannerOptions &options,
                              std::optional<Int> mostScalars) {
  PlannerOptions scalar = options;
  scalar.maxVectorBytes = 1;
  return startPlan(strategy, description, description.vectorRules, scalar,
                   mostScalars);
}

void Plan::dropMiddleVariants() {
  llvm::erase_if(variants, [first = variants.front(),
                            last = variants.back()](Variant each) {
    return each.lanes != last.lanes &&
           (each.lanes != first.lanes || each.indexBits != first.indexBits);
  });
}

static std::optional<int64_t> multiply(std::optional<int64_t> lhs,
                                       std::optional<int64_t> rhs) {
  return lhs && rhs ? llvm::checkedMul(*lhs, *rhs) : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Strategies
//===----------------------------------------------------------------------===//

Plan kernels::makePlan(const MapDescription &map,
                       const PlannerOptions &options) {
  Plan plan = startPlan("map", map, map.vectorRules, options);
  bool addressesEachLane = llvm::any_of(map.outputs, [](const Output &output) {
    return output.source->addressesEachLane();
  });
  // So many arrays are a batch already, and more would only take registers.
  constexpr size_t kManyInputs = 5;
  size_t numArrays =
      llvm::count_if(map.space.getAccesses(), [](const Access &access) {
        return access.buffer.memref != nullptr;
      });
  unsigned widestBatch = numArrays >= kManyInputs + map.outputs.size() ? 1 : 2;
  // With dynamic extents, each address takes more registers.
  unsigned narrowestBatch = plan.amount ? 8 : 4;
  for (Variant &variant : plan.variants) {
    // The narrower its loads, the more of them a thread needs in flight.
    unsigned bytes = variant.lanes * map.scalarBytes;
    if (addressesEachLane)
      variant.batchSize = std::clamp(8 / variant.lanes, 1U, kBatchSize);
    else
      variant.batchSize = bytes >= kMaxAccessBytes ? widestBatch
                          : bytes <= 2             ? narrowestBatch
                                                   : 4;
  }
  // A block's first and last vectors are partial, so small maps gain nothing.
  plan.joinsStores = options.maxVectorBytes == kMaxAccessBytes &&
                     map.outputs.size() == 1 &&
                     map.outputs.front().isWanted.is(true) &&
                     map.space.isDense(*map.outputs.front().dest) &&
                     plan.amount.value_or(INT64_MAX) >= 1 << 14;
  return plan;
}

Plan kernels::makePlan(const SumDescription &sum,
                       const PlannerOptions &options) {
  Plan plan = startPlan(sum.sumsRows ? "sum-rows" : "sum-columns", sum,
                        sum.vectorRules, options);
  // A thread runs long, so blocks that had to wait would run nearly alone.
  plan.keepResident(4, options.device);
  // With dynamic shapes an op has several sums, so keep each of them small.
  if (!plan.amount)
    plan.dropMiddleVariants();

  plan.amount = multiply(sum.order.numOutputs.getConstant(),
                         sum.order.numPartials.getConstant());
  int64_t partialsPerStored = sum.getPartialsPerStored();
  Type accumulator =
      Combiner::sum().getAccumulatorType(sum.dest.buffer.getScalarType());
  if (!sum.order.numPartials.is(partialsPerStored))
    plan.scratchBytes =
        multiply(plan.amount, accumulator.getIntOrFloatBitWidth() / 8);
  if (plan.scratchBytes)
    *plan.scratchBytes /= partialsPerStored;
  return plan;
}

Plan kernels::makePlan(const RowsDescription &rows,
                       const PlannerOptions &options) {
  Plan plan = startPlan("check", rows, rows.vectorRules, options);
  plan.batchSize = kBatchSize;
  // This is little work, for which one variant is enough.
  plan.variants = {plan.variants.back()};
  return plan;
}

Int kernels::chooseSliceBytes(Int rowBytes, Int numReads, Int tableBytes,
                              const DeviceInfo &device) {
  Int lines = ceilDiv(rowBytes, kLineBytes);
  Int slices = umax(ceilDiv(tableBytes, device.l2Bytes / 2), 1);
  Int bytes = umax(udiv(lines, slices), 1) * kLineBytes;
  Bool pays = ule(tableBytes * 2, numReads * rowBytes) & ule(slices, lines * 4);
  return select(pays, umin(bytes, rowBytes), rowBytes);
}

//===----------------------------------------------------------------------===//
// Printing
//===----------------------------------------------------------------------===//

static std::string format(std::optional<int64_t> number) {
  return number ? std::to_string(*number) : "?";
}

std::string Plan::str(const Description &description) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "strategy = " << strategy << ", space = [";
  llvm::interleaveComma(description.space.getExtents(), os, [&](Int extent) {
    os << format(extent.getConstant());
  });
  os << "], vectorize = [";
  llvm::interleaveComma(variants, os, [&](Variant variant) {
    os << variant.lanes * description.scalarBytes << "B/i" << variant.indexBits;
  });

  LaunchShape first = specialize(variants.front());
  std::optional<int64_t> blocks;
  if (amount)
    blocks = std::min<int64_t>(
        itemsAreTiles ? *amount
                      : llvm::divideCeil(*amount, variants.front().lanes *
                                                      first.getItemsPerTile()),
        maxBlocks);
  os << "], launch = " << format(blocks) << " blocks x " << threads
     << " threads x " << first.batchSize
     << " vectors, scratch = " << format(scratchBytes) << "B";
  return text;
}
