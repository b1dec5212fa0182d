//===- SliceSyntax.cpp - Parsing and printing of slices -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/SliceSyntax.h"

#include "idx/Dialect/IR/Idx.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::idx;

/// Parses the spelling of a dynamic bound, if one comes next.
using DynamicBoundParser = function_ref<OptionalParseResult()>;

static ParseResult parseBound(AsmParser &parser,
                              DynamicBoundParser parseDynamic,
                              std::optional<int64_t> &bound) {
  if (OptionalParseResult dynamic = parseDynamic(); dynamic.has_value()) {
    bound = ShapedType::kDynamic;
    return *dynamic;
  }
  APInt literal;
  OptionalParseResult integer = parser.parseOptionalInteger(literal);
  if (!integer.has_value())
    return success();
  if (failed(*integer))
    return failure();
  // No extent reaches these limits, so saturating keeps the slice's meaning,
  // and it keeps a literal apart from kDynamic.
  int64_t limit = std::numeric_limits<int64_t>::max();
  int64_t saturated = literal.isNegative() ? -limit : limit;
  bound = std::max(literal.trySExtValue().value_or(saturated), -limit);
  return success();
}

static SliceAttr parseSlice(AsmParser &parser,
                            DynamicBoundParser parseDynamic) {
  std::optional<int64_t> start, end, step;
  if (parseBound(parser, parseDynamic, start) || parser.parseColon() ||
      parseBound(parser, parseDynamic, end))
    return {};
  if (succeeded(parser.parseOptionalColon()) &&
      parseBound(parser, parseDynamic, step))
    return {};
  return SliceAttr::get(parser.getContext(), start, end, step);
}

static void printSlice(AsmPrinter &printer, SliceAttr slice,
                       function_ref<void()> printDynamic) {
  auto printBound = [&](std::optional<int64_t> bound) {
    if (bound == ShapedType::kDynamic)
      printDynamic();
    else if (bound)
      printer << *bound;
  };
  printBound(slice.getStart());
  printer << ':';
  printBound(slice.getEnd());
  if (slice.getStep())
    printer << ':';
  printBound(slice.getStep());
}

Attribute SliceAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  SliceAttr slice = parseSlice(parser, [&]() -> OptionalParseResult {
    if (succeeded(parser.parseOptionalQuestion()))
      return success();
    return std::nullopt;
  });
  if (!slice || parser.parseGreater())
    return {};
  return slice;
}

void SliceAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printSlice(printer, *this, [&] { printer << '?'; });
  printer << '>';
}

ParseResult idx::parseSlices(
    OpAsmParser &parser, ArrayAttr &slices,
    SmallVectorImpl<OpAsmParser::UnresolvedOperand> &dynamicBounds) {
  auto parseOperand = [&] {
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult result = parser.parseOptionalOperand(operand);
    if (result.has_value())
      dynamicBounds.push_back(operand);
    return result;
  };
  SmallVector<Attribute> parsed;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        parsed.push_back(parseSlice(parser, parseOperand));
        return success(parsed.back() != nullptr);
      }))
    return failure();
  slices = parser.getBuilder().getArrayAttr(parsed);
  return success();
}

void idx::printSlices(OpAsmPrinter &printer, Operation *, ArrayAttr slices,
                      OperandRange dynamicBounds) {
  auto operand = dynamicBounds.begin();
  printer << '[';
  llvm::interleaveComma(
      slices.getAsRange<SliceAttr>(), printer, [&](SliceAttr slice) {
        printSlice(printer, slice, [&] { printer << *operand++; });
      });
  printer << ']';
}

ParseResult idx::parseAxes(OpAsmParser &parser, DenseI64ArrayAttr &axes) {
  axes = cast_or_null<DenseI64ArrayAttr>(DenseI64ArrayAttr::parse(parser, {}));
  return success(axes != nullptr);
}

void idx::printAxes(OpAsmPrinter &printer, Operation *,
                    DenseI64ArrayAttr axes) {
  axes.print(printer);
}
