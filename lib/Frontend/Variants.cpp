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

#include <list>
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

/// The calls beyond `kMaxWidths` share the entry that has no widths.
using VariantsByWidths = std::map<std::optional<Sizes>, std::vector<Variant>>;

/// The calls of one function, with every size dynamic. As that comes from the
/// builder itself, no option can be missing from it.
struct Kind {
  /// Returns the variants among which `plan` belongs.
  std::vector<Variant> &getVariants(const CallPlan &plan) {
    if (byWidths.count(plan.widths) || byWidths.size() < kMaxWidths)
      return byWidths[plan.widths];
    return byWidths[std::nullopt];
  }

  OwningOpRef<func::FuncOp> function;
  VariantsByWidths byWidths;
};

struct Table {
  Kind &findKind(const CallPlan &plan, StringRef place) {
    OwningOpRef<func::FuncOp> function = FunctionBuilder::build(
        plan, Sizes(plan.getSizes().size(), IDX_DYNAMIC), context);
    std::list<Kind> &alike =
        kinds[{place.str(), plan.fixedSizes,
               function->getFunctionType().getAsOpaquePointer()}];
    auto found = llvm::find_if(alike, [&](Kind &kind) {
      return OperationEquivalence::isEquivalentTo(
          *kind.function, *function, OperationEquivalence::Flags::None);
    });
    return found != alike.end()
               ? *found
               : alike.emplace_back(Kind{std::move(function), {}});
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  /// By the place, the fixed sizes and the function's type.
  std::map<std::tuple<std::string, Sizes, const void *>, std::list<Kind>> kinds;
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
  Variant added{sizes, nullptr};
  for (const Variant &variant : table.findKind(plan, place).getVariants(plan)) {
    added.known = widen(variant.known, sizes);
    if (added.known == variant.known)
      return variant;
  }
  // The locations carry the arguments' names. The compiler will verify it.
  std::string source;
  llvm::raw_string_ostream os(source);
  FunctionBuilder::build(plan, added.known, table.context)
      ->print(
          os,
          OpPrintingFlags().enableDebugInfo().useLocalScope().assumeVerified());

  lock.unlock();
  if (Error error = compile(source).moveInto(added.program))
    return error;
  lock.lock();
  table.findKind(plan, place).getVariants(plan).push_back(added);
  return added;
}

void frontend::forgetVariants() {
  Table &table = getTable();
  // The programs are destroyed after the lock is released.
  std::vector<VariantsByWidths> forgotten;
  std::scoped_lock lock(tableMutex);
  for (std::list<Kind> &alike : llvm::make_second_range(table.kinds))
    for (Kind &kind : alike)
      forgotten.push_back(std::move(kind.byWidths));
  table.kinds.clear();
}
