//===- XpuCallOp.cpp - Syntax and verifier of idx_rt.xpu ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ABI/XpuABI.h"
#include "Dialect/RT/RT.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::idx::rt;
using namespace idxrt::xpu;

std::string XpuCallOp::getSymbolName() {
  return "idxrtXpu" + llvm::convertToCamelFromSnakeCase(
                          getCallee(), /*capitalizeFirst=*/true);
}

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

void XpuCallOp::print(OpAsmPrinter &printer) {
  auto next = getValues().begin();
  auto printNumber = [&](int64_t number) {
    if (ShapedType::isDynamic(number))
      printer << *next++;
    else
      printer << number;
  };
  printer << ' ' << getCallee();
  if (!getScalars().empty()) {
    printer << '<';
    llvm::interleaveComma(getScalars(), printer, [&](int64_t scalar) {
      printer << idxrt::xpu::getName(static_cast<Scalar>(scalar));
    });
    printer << '>';
  }
  printer << '(';
  llvm::interleaveComma(getArguments(), printer, [&](Attribute argument) {
    if (auto list = dyn_cast<DenseI64ArrayAttr>(argument)) {
      printer << '[';
      llvm::interleaveComma(list.asArrayRef(), printer, printNumber);
      printer << ']';
    } else if (auto number = dyn_cast<IntegerAttr>(argument)) {
      printNumber(number.getInt());
    } else {
      printer << argument;
    }
  });
  printer << ')';
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
  printer.printOptionalArrowTypeList(getResultTypes());
}

static ParseResult parseScalar(OpAsmParser &parser, int64_t &scalar) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  for (scalar = 0; scalar < kNumScalars; ++scalar)
    if (name == getName(static_cast<Scalar>(scalar)))
      return success();
  return parser.emitError(loc, "expected a type of XDNN, but found ") << name;
}

ParseResult XpuCallOp::parse(OpAsmParser &parser, OperationState &result) {
  Builder &builder = parser.getBuilder();
  auto parseNumber = [&](SmallVectorImpl<int64_t> &numbers) -> ParseResult {
    numbers.push_back(ShapedType::kDynamic);
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult parsed = parser.parseOptionalOperand(operand);
    if (!parsed.has_value())
      return parser.parseInteger(numbers.back());
    return failure(*parsed ||
                   parser.resolveOperand(operand, builder.getIndexType(),
                                         result.operands));
  };
  SmallVector<Attribute> arguments;
  auto parseArgument = [&]() -> ParseResult {
    std::string text;
    SmallVector<int64_t> numbers;
    if (succeeded(parser.parseOptionalString(&text))) {
      arguments.push_back(builder.getStringAttr(text));
    } else if (succeeded(parser.parseOptionalLSquare())) {
      if (parser.parseCommaSeparatedList(
              [&] { return parseNumber(numbers); }) ||
          parser.parseRSquare())
        return failure();
      arguments.push_back(builder.getDenseI64ArrayAttr(numbers));
    } else {
      if (parseNumber(numbers))
        return failure();
      arguments.push_back(builder.getI64IntegerAttr(numbers.front()));
    }
    return success();
  };

  StringRef callee;
  SmallVector<int64_t> scalars;
  if (parser.parseKeyword(&callee) ||
      parser.parseCommaSeparatedList(
          OpAsmParser::Delimiter::OptionalLessGreater,
          [&] { return parseScalar(parser, scalars.emplace_back()); }) ||
      parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren,
                                     parseArgument) ||
      parser.parseOptionalAttrDict(result.attributes) ||
      parser.parseOptionalArrowTypeList(result.types))
    return failure();
  Properties &properties = result.getOrAddProperties<Properties>();
  properties.setCallee(builder.getStringAttr(callee));
  properties.setScalars(builder.getDenseI64ArrayAttr(scalars));
  properties.setArguments(builder.getArrayAttr(arguments));
  return success();
}

//===----------------------------------------------------------------------===//
// Verifier
//===----------------------------------------------------------------------===//

template <typename Parameter>
static StringRef getKind() {
  if (std::is_same_v<Parameter, Scalar>)
    return "type";
  if (std::is_same_v<Parameter, List>)
    return "list";
  return std::is_pointer_v<Parameter> ? "text" : "number";
}

static std::string formatSignature(ArrayRef<StringRef> kinds, bool hasResult) {
  return "(" + llvm::join(kinds, ", ") + (hasResult ? ") -> number" : ")");
}

template <typename Result, typename... Parameters>
static std::string getSignature(Result (*)(Parameters...)) {
  return formatSignature({getKind<Parameters>()...}, !std::is_void_v<Result>);
}

LogicalResult XpuCallOp::verify() {
  static const llvm::StringMap<std::string> signatures = {
#define IDX_XPU_FUNCTION(Result, Name, parameters, arguments)                  \
  {"idxrtXpu" #Name, getSignature(decltype (&idxrtXpu##Name)())},
#include "ABI/XpuFunctions.def"
  };
  auto expected = signatures.find(getSymbolName());
  if (expected == signatures.end())
    return emitOpError("must call a function of the bridge, but calls '")
           << getCallee() << "'";

  for (int64_t scalar : getScalars())
    if (scalar < 0 || scalar >= kNumScalars)
      return emitOpError("has the unknown type number ") << scalar;
  SmallVector<StringRef> kinds(getScalars().size(), getKind<Scalar>());
  size_t numDynamic = 0;
  for (Attribute argument : getArguments()) {
    auto number = dyn_cast<IntegerAttr>(argument);
    if (number && number.getType().isSignlessInteger(64)) {
      kinds.push_back(getKind<int64_t>());
      numDynamic += ShapedType::isDynamic(number.getInt());
    } else if (auto list = dyn_cast<DenseI64ArrayAttr>(argument)) {
      kinds.push_back(getKind<List>());
      numDynamic += llvm::count(list.asArrayRef(), ShapedType::kDynamic);
    } else {
      kinds.push_back(isa<StringAttr>(argument) ? getKind<char *>() : "?");
    }
  }
  std::string found = formatSignature(kinds, getNumResults() != 0);
  if (found != expected->second)
    return emitOpError("must call '")
           << getCallee() << "' as " << expected->second << ", not " << found;
  if (numDynamic != getValues().size())
    return emitOpError("must have ")
           << numDynamic << " operands, but has " << getValues().size();
  return success();
}
