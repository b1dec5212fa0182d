//===- SourceLimits.cpp - Refuses sources that MLIR cannot bear -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// MLIR's parser has no limits and cannot be interrupted. So it is tried, on a
// stack that it cannot overflow, on a start of the source that doubles until it
// is the whole, or until the parser takes too much stack or time. What it made
// is then measured, as a few aliases can stand for a type of any depth or size.
//
//===----------------------------------------------------------------------===//

#include "Support/SourceLimits.h"

#include "Support/Stack.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/Operation.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <ctime>

using namespace mlir;

//===----------------------------------------------------------------------===//
// What the parser made
//===----------------------------------------------------------------------===//

static constexpr int64_t kMaxRank = 64;
static constexpr size_t kMaxDepth = 1000;
/// How many parts aliases may add to those that a source can spell out.
static constexpr size_t kMaxAddedParts = 1 << 20;

template <typename Visit>
static void forEachPart(Type type, Visit visit) {
  type.walkImmediateSubElements(visit, visit);
}

template <typename Visit>
static void forEachPart(Attribute attribute, Visit visit) {
  if (auto map = dyn_cast<AffineMapAttr>(attribute))
    llvm::for_each(map.getValue().getResults(), visit);
  else if (auto set = dyn_cast<IntegerSetAttr>(attribute))
    llvm::for_each(set.getValue().getConstraints(), visit);
  else if (auto elements = dyn_cast<ElementsAttr>(attribute))
    visit(elements.getType());
  else
    attribute.walkImmediateSubElements(visit, visit);
}

template <typename Visit>
static void forEachPart(AffineExpr expression, Visit visit) {
  if (auto binary = dyn_cast<AffineBinaryOpExpr>(expression)) {
    visit(binary.getLHS());
    visit(binary.getRHS());
  }
}

namespace {
/// Keeps the first breach of a limit in what it is shown.
class Inspector {
public:
  explicit Inspector(llvm::MemoryBufferRef source)
      : place(source.getBufferIdentifier()),
        maxParts(source.getBufferSize() + kMaxAddedParts) {}

  void inspect(Operation *op);
  /// Printing a type in an error of the parser could take for ever too.
  void inspect(Diagnostic &diagnostic);

  llvm::Error getBreach() const {
    return breach.empty()
               ? llvm::Error::success()
               : llvm::createStringError(place + ": error: " + breach);
  }

private:
  /// The size of a tree, in which a shared part counts each time.
  struct Tree {
    size_t depth = 0;
    size_t parts = 0;
  };

  template <typename Node>
  Tree measure(Node node, StringRef what, size_t level = 1);
  void blame(Location location);

  std::string place;
  size_t maxParts;
  std::string breach;
  DenseMap<const void *, Tree> trees;
};
} // namespace

template <typename Node>
Inspector::Tree Inspector::measure(Node node, StringRef what, size_t level) {
  if (!node || !breach.empty())
    return {};
  if constexpr (std::is_same_v<Node, Type>)
    if (auto shaped = dyn_cast<ShapedType>(node);
        shaped && shaped.hasRank() && shaped.getRank() > kMaxRank)
      breach =
          llvm::formatv("a type must have a rank of at most {0}, but has {1}",
                        kMaxRank, shaped.getRank());

  // The early entry ends the cycle of a type that holds itself.
  const void *key = node.getAsOpaquePointer();
  auto [entry, isNew] = trees.try_emplace(key, Tree{1, 1});
  Tree tree = entry->second;
  if (isNew && level <= kMaxDepth) {
    forEachPart(node, [&](auto part) {
      Tree below = measure(part, what, level + 1);
      tree = {std::max(tree.depth, below.depth + 1), tree.parts + below.parts};
    });
    trees[key] = tree;
  }

  if (breach.empty() && level - 1 + tree.depth > kMaxDepth)
    breach = llvm::formatv("{0} must nest at most {1} deep, but nests deeper",
                           what, kMaxDepth);
  if (breach.empty() && tree.parts > maxParts)
    breach = llvm::formatv("{0} must have at most {1} parts once its aliases "
                           "are spelled out, but has {2} or more",
                           what, maxParts, tree.parts);
  return tree;
}

void Inspector::blame(Location location) {
  if (auto position = dyn_cast<FileLineColLoc>(location))
    place = llvm::formatv("{0}:{1}:{2}", position.getFilename().getValue(),
                          position.getLine(), position.getColumn());
}

void Inspector::inspect(Operation *op) {
  if (!breach.empty())
    return;
  auto measureValue = [&](Value value) {
    measure(value.getType(), "a type");
    measure<Attribute>(LocationAttr(value.getLoc()), "a location");
  };
  measure<Attribute>(LocationAttr(op->getLoc()), "a location");
  for (NamedAttribute named : op->getAttrDictionary())
    measure(named.getValue(), "the attribute '" + named.getName().str() + "'");
  measure(op->getPropertiesAsAttribute(), "a property");
  llvm::for_each(op->getResults(), measureValue);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::for_each(block.getArguments(), measureValue);
  if (!breach.empty())
    blame(op->getLoc());
}

void Inspector::inspect(Diagnostic &diagnostic) {
  if (!breach.empty())
    return;
  using Kind = DiagnosticArgument::DiagnosticArgumentKind;
  measure<Attribute>(LocationAttr(diagnostic.getLocation()), "a location");
  for (const DiagnosticArgument &argument : diagnostic.getArguments()) {
    if (argument.getKind() == Kind::Type)
      measure(argument.getAsType(), "a type");
    else if (argument.getKind() == Kind::Attribute)
      measure(argument.getAsAttribute(), "an attribute");
  }
  if (!breach.empty())
    blame(diagnostic.getLocation());
  for (Diagnostic &note : diagnostic.getNotes())
    inspect(note);
}

//===----------------------------------------------------------------------===//
// What the parser takes
//===----------------------------------------------------------------------===//

/// Most sources are shorter, and are tried once.
static constexpr size_t kFirstTrialBytes = 16 << 10;

/// Ample for regions in as many brackets as `getParsable` allows.
static constexpr size_t kMaxStackBytes = 2 << 20;
/// Several times what a minus sign takes, which is the most for one byte
/// outside brackets.
static constexpr size_t kStackBytesPerByte = 4 << 10;

static double getThreadSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

/// Returns whether parsing is far slower than usual, and not because the
/// machine is: the time must also grow faster than the text.
static bool isRunningAway(size_t size, double seconds, double secondsForHalf) {
  return seconds > 0.25 + 5e-6 * size && seconds > 3 * secondsForHalf;
}

/// Parses the first `size` bytes of `source`, and returns the seconds taken.
static llvm::Expected<double> tryParsing(llvm::MemoryBufferRef source,
                                         size_t size, MLIRContext &context) {
  StringRef name = source.getBufferIdentifier(), text = source.getBuffer();
  // The parser needs a zero at the end.
  std::string start;
  if (size < text.size())
    text = start = text.take_front(size);

  Inspector inspector(source);
  double seconds = 0;
  bool isParsed = false;
  auto parse = [&] {
    ScopedDiagnosticHandler handler(
        &context, [&](Diagnostic &each) { inspector.inspect(each); });
    Block block;
    ParserConfig config(&context, /*verifyAfterParse=*/false);
    double begin = getThreadSeconds();
    isParsed = succeeded(parseSourceString(text, &block, config, name));
    seconds = getThreadSeconds() - begin;
    if (isParsed)
      block.walk([&](Operation *op) { inspector.inspect(op); });
  };
  llvm::Expected<bool> fits = idx::runWithinStack(
      kMaxStackBytes, kStackBytesPerByte * text.size(), parse);
  if (!fits)
    return llvm::createStringError(
        name +
        ": error: no thread for the parser: " + toString(fits.takeError()));
  if (llvm::Error breach = inspector.getBreach())
    return breach;
  if (!*fits)
    return llvm::createStringError(llvm::formatv(
        "{0}: error: expressions must nest no deeper than {1} KiB of stack can "
        "parse, but one in the first {2} bytes nests deeper",
        name, kMaxStackBytes >> 10, text.size()));
  // The reader would only say that it has lost its place.
  if (!isParsed && isBytecode(source) &&
      (context.getLoadedDialect("stablehlo") ||
       context.getLoadedDialect("vhlo")))
    return llvm::createStringError(
        name +
        ": error: StableHLO's bytecode cannot be read; export it as text, "
        "with `module.operation.get_asm(print_generic_op_form=True)`");
  return seconds;
}

llvm::Error idx::checkLimits(llvm::MemoryBufferRef source,
                             MLIRContext &context) {
  size_t whole = source.getBufferSize();
  double previous = std::numeric_limits<double>::infinity();
  for (size_t size = kFirstTrialBytes; size < whole && !isBytecode(source);
       size *= 2) {
    llvm::Expected<double> seconds = tryParsing(source, size, context);
    if (!seconds)
      return seconds.takeError();
    if (isRunningAway(size, *seconds, std::exchange(previous, *seconds)))
      return llvm::createStringError(llvm::formatv(
          "{0}: error: the time to parse a source must be in proportion to its "
          "length, but the first {1} bytes take {2:f1} s; look for a huge rank "
          "or affine map",
          source.getBufferIdentifier(), size, *seconds));
  }
  return tryParsing(source, whole, context).takeError();
}
