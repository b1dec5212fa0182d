//===- patterns.cpp - A compiler with a StableHLO of its own --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Conversion/Patterns.h"
#include "idx/Registration.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

/// Registers a gather, and dimension numbers that are no opaque attribute.
static void defineStablehlo(MLIRContext *, DynamicDialect *dialect) {
  auto parse = [](AsmParser &parser, SmallVectorImpl<Attribute> &fields) {
    return parser.parseCommaSeparatedList(
        AsmParser::Delimiter::LessGreater, [&] {
          StringRef name;
          Attribute value;
          if (parser.parseKeyword(&name) || parser.parseEqual() ||
              parser.parseAttribute(value))
            return failure();
          fields.append({parser.getBuilder().getStringAttr(name), value});
          return success();
        });
  };
  auto print = [](AsmPrinter &printer, ArrayRef<Attribute> fields) {
    for (size_t name = 0; name < fields.size(); name += 2)
      printer << (name ? ", " : "<")
              << cast<StringAttr>(fields[name]).getValue() << " = "
              << fields[name + 1];
    printer << '>';
  };
  auto accept = [](auto &&...) { return success(); };
  dialect->registerDynamicAttr(
      DynamicAttrDefinition::get("gather", dialect, accept, parse, print));
  dialect->registerDynamicOp(
      DynamicOpDefinition::get("gather", dialect, accept, accept));
}

static constexpr char kSource[] = R"(
  func.func @import(%x: tensor<9xf32>, %i: tensor<5xi32>) -> tensor<5xf32> {
    %0 = "stablehlo.gather"(%x, %i) {slice_sizes = array<i64: 1>,
        dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0],
            start_index_map = [0], index_vector_dim = 1>}
        : (tensor<9xf32>, tensor<5xi32>) -> tensor<5xf32>
    return %0 : tensor<5xf32>
  }
  func.func @lower(%x: memref<9xf32>, %i: memref<5xi32>, %y: memref<5xf32>) {
    idx.gather %x[%i] into %y : memref<9xf32>[memref<5xi32>] into memref<5xf32>
    return
  })";

int main() {
  DialectRegistry registry;
  registry.insertDynamic("stablehlo", defineStablehlo);
  idx::registerPipelineDependencies(registry);
  idx::registerStandInDialects(registry);
  idx::createConvertIdxToGPUPass()->getDependentDialects(registry);
  MLIRContext context(registry);
  context.loadAllAvailableDialects();
  auto module = parseSourceString<ModuleOp>(kSource, &context);
  RewritePatternSet patterns(&context);
  idx::populateStablehloToIdxPatterns(patterns);
  idx::populateIdxToGPUPatterns(patterns);
  if (!module || failed(applyPatternsGreedily(*module, std::move(patterns))))
    return 1;
  module->print(llvm::outs());
  return 0;
}
