//===- Foreign.cpp - Ops of dialects that idx has no headers of -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Common/Foreign.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace mlir::idx;

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

StringRef idx::getStablehloName(Operation *op) {
  StringRef name = op->getName().getStringRef();
  // JAX emits this for a square, and so for every variance.
  if (name == "chlo.square")
    return "square";
  return name.consume_front("stablehlo.") ? name : StringRef();
}

bool idx::isStablehlo(Operation *op, StringRef name, unsigned numOperands) {
  return op && getStablehloName(op) == name && op->getNumResults() == 1 &&
         op->getNumOperands() == numOperands &&
         isa<RankedTensorType>(op->getResult(0).getType()) &&
         llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>);
}

bool idx::isSelectCall(Operation *op) {
  auto call = dyn_cast_if_present<func::CallOp>(op);
  if (!call || call.getNumOperands() != 3)
    return false;
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
  if (!callee || !callee.getBody().hasOneBlock())
    return false;
  Block &body = callee.front();
  Operation &select = body.front();
  return isStablehlo(&select, "select", 3) &&
         select.getNextNode() == body.getTerminator() &&
         llvm::equal(select.getOperands(), body.getArguments()) &&
         llvm::equal(select.getResults(), body.getTerminator()->getOperands());
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

std::optional<Axes> idx::getIntegers(Attribute list) {
  if (!list)
    return Axes();
  if (auto dense = dyn_cast<DenseI64ArrayAttr>(list))
    return Axes(dense.asArrayRef());
  auto array = dyn_cast<ArrayAttr>(list);
  if (!array)
    return std::nullopt;
  Axes integers;
  for (Attribute element : array) {
    auto integer = dyn_cast<IntegerAttr>(element);
    if (!integer || !integer.getType().isSignlessInteger(64))
      return std::nullopt;
    integers.push_back(integer.getInt());
  }
  return integers;
}

/// Returns what stands between the angle brackets of `attribute`.
static std::string getContents(Attribute attribute) {
  std::string text = attribute ? debugString(attribute) : "";
  return StringRef(text).split('<').second.rsplit('>').first.str();
}

DictionaryAttr idx::getFields(Attribute attribute) {
  if (!attribute)
    return {};
  return dyn_cast_if_present<DictionaryAttr>(parseAttribute(
      "{" + getContents(attribute) + "}", attribute.getContext()));
}

std::string idx::getCase(Attribute attribute) {
  std::string contents = getContents(attribute);
  return contents.substr(contents.rfind(' ') + 1);
}

std::optional<int64_t> idx::getAxisAttr(Operation *op, StringRef name,
                                        int64_t rank) {
  auto axis = op->getAttrOfType<IntegerAttr>(name);
  if (!axis || axis.getValue().uge(rank))
    return std::nullopt;
  return axis.getValue().getZExtValue();
}

bool idx::isSet(Operation *op, StringRef name) {
  auto flag = op->getAttrOfType<BoolAttr>(name);
  return flag && flag.getValue();
}

bool idx::areDistinctAxes(ArrayRef<int64_t> axes, int64_t rank) {
  return llvm::all_of(axes, [&](int64_t axis) {
    return axis >= 0 && axis < rank && llvm::count(axes, axis) == 1;
  });
}

FailureOr<OutOfBounds> idx::parseOutOfBounds(Operation *op, StringRef option) {
  if (std::optional<OutOfBounds> mode = symbolizeOutOfBounds(option))
    return *mode;
  return emitError(op->getLoc())
         << "out-of-bounds must be error, clamp, drop or assume, but is '"
         << option << "'";
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

static bool isDead(Operation *op) {
  // An op that is not registered cannot say that it has no effects.
  static constexpr StringLiteral kAbsorbed[] = {
      "add",     "and",         "broadcast_in_dim", "clamp",
      "compare", "concatenate", "constant",         "convert",
      "gather",  "iota",        "maximum",          "minimum",
      "reduce",  "reshape",     "reverse",          "select"};
  return op->use_empty() &&
         (llvm::is_contained(kAbsorbed, getStablehloName(op)) ||
          isSelectCall(op) || isOpTriviallyDead(op));
}

void idx::replaceAndPrune(RewriterBase &rewriter, Operation *op,
                          ValueRange results) {
  for (auto [old, result] : llvm::zip_equal(op->getResults(), results))
    rewriter.replaceAllUsesWith(old, rewriter.createOrFold<tensor::CastOp>(
                                         op->getLoc(), old.getType(), result));
  llvm::SetVector<Operation *> candidates;
  auto erase = [&](Operation *dead) {
    for (Value operand : dead->getOperands())
      if (Operation *source = operand.getDefiningOp())
        candidates.insert(source);
    rewriter.eraseOp(dead);
  };
  erase(op);
  while (!candidates.empty())
    if (Operation *candidate = candidates.pop_back_val(); isDead(candidate))
      erase(candidate);
}

LogicalResult idx::checkIsData(Operation *op, PatternRewriter &rewriter) {
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (!isDataTensor(type))
      return rewriter.notifyMatchFailure(op, [&](Diagnostic &reason) {
        reason << "idx takes ranked tensors of up to " << kMaxRank
               << " axes and of its element types, with no encoding, but not "
               << type;
      });
  return success();
}

void idx::reportLeft(Operation *op, StringRef reason, bool isError) {
  (isError ? emitError(op->getLoc()) : emitRemark(op->getLoc()))
      << "'" << op->getName() << "' op is not converted: " << reason;
}

namespace {
struct NamedPattern final : RewritePattern {
  NamedPattern(MLIRContext *context, StringRef name, Rewrite rewrite)
      : RewritePattern(name, /*benefit=*/1, context),
        rewrite(std::move(rewrite)) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return rewrite(op, rewriter);
  }

  Rewrite rewrite;
};

struct Progress final : RewriterBase::Listener {
  void notifyOperationErased(Operation *op) override { pending.erase(op); }

  void notifyMatchFailure(Location loc,
                          function_ref<void(Diagnostic &)> explain) override {
    Diagnostic diagnostic(loc, DiagnosticSeverity::Remark);
    explain(diagnostic);
    reason = diagnostic.str();
  }

  DenseSet<Operation *> pending;
  std::string reason;
};
} // namespace

void idx::addPattern(RewritePatternSet &patterns, const Twine &name,
                     Rewrite rewrite) {
  patterns.add<NamedPattern>(patterns.getContext(), name.str(),
                             std::move(rewrite));
}

void idx::applyOnce(ArrayRef<Operation *> ops, RewritePatternSet patterns,
                    function_ref<void(Operation *, StringRef)> onLeft) {
  PatternRewriter rewriter(patterns.getContext());
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();

  Progress progress;
  progress.pending.insert_range(ops);
  rewriter.setListener(&progress);
  for (Operation *op : ops) {
    progress.reason.clear();
    if (progress.pending.contains(op) &&
        failed(applicator.matchAndRewrite(op, rewriter)))
      onLeft(op, progress.reason);
  }
}
