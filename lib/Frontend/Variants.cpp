//===- Variants.cpp - The programs of the calls so far --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frontend/Variants.h"

#include "Frontend/FunctionBuilder.h"
#include "mlir/IR/MLIRContext.h"

#include <map>
#include <mutex>
#include <pthread.h>
#include <tuple>

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

/// A static width makes for better kernels, and a model has few. A kind keeps
/// this many apart before it lets them be dynamic.
static constexpr size_t kMaxWidths = 8;

namespace {
using Sizes = SmallVector<int64_t>;

/// The place, the function with every size dynamic, and the fixed sizes. As the
/// text comes from the builder itself, no option can be missing from it.
using Kind = std::tuple<std::string, std::string, Sizes>;

/// The calls beyond `kMaxWidths` share the entry that has no widths.
using VariantsByWidths = std::map<std::optional<Sizes>, std::vector<Variant>>;

struct Table {
  /// Returns the variants among which `plan` belongs.
  std::vector<Variant> &find(const Kind &kind, const CallPlan &plan) {
    VariantsByWidths &byWidths = kinds[kind];
    if (byWidths.count(plan.widths) || byWidths.size() < kMaxWidths)
      return byWidths[plan.widths];
    return byWidths[std::nullopt];
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::map<Kind, VariantsByWidths> kinds;
};
} // namespace

/// Guards the table. It is never held during a compilation.
static std::mutex tableMutex;

/// The table is never destroyed, since threads may outlast the exit.
static Table &getTable() {
  static Table *table = [] {
    // A forked child must not inherit the lock of a thread that it lacks.
    auto unlock = [] { tableMutex.unlock(); };
    pthread_atfork([] { tableMutex.lock(); }, unlock, unlock);
    return new Table;
  }();
  return *table;
}

/// Returns `known`, with kDynamic wherever `sizes` differ from it.
static Sizes widen(Sizes known, ArrayRef<int64_t> sizes) {
  for (auto [earlier, size] : llvm::zip_equal(known, sizes))
    if (earlier != size)
      earlier = IDX_DYNAMIC;
  return known;
}

Expected<Variant> frontend::getVariant(
    const CallPlan &plan, StringRef place,
    function_ref<Expected<SharedProgram>(StringRef source)> compile) {
  Table &table = getTable();
  Sizes sizes = plan.getSizes();
  std::unique_lock lock(tableMutex);
  Kind kind(place,
            FunctionBuilder::print(plan, Sizes(sizes.size(), IDX_DYNAMIC),
                                   table.context),
            plan.fixedSizes);
  Variant added{sizes, nullptr};
  for (const Variant &variant : table.find(kind, plan)) {
    added.known = widen(variant.known, sizes);
    if (added.known == variant.known)
      return variant;
  }
  std::string source = FunctionBuilder::print(plan, added.known, table.context);

  lock.unlock();
  if (Error error = compile(source).moveInto(added.program))
    return error;
  lock.lock();
  table.find(kind, plan).push_back(added);
  return added;
}

void frontend::forgetVariants() {
  Table &table = getTable();
  // The programs are destroyed after the lock is released.
  decltype(table.kinds) forgotten;
  std::scoped_lock lock(tableMutex);
  forgotten.swap(table.kinds);
}
