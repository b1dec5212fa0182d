//===- StandIns.cpp - Dialects that only let foreign IR be read -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Registration.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

namespace {
/// Takes any op in generic form, and keeps its attributes and types as text.
struct StandIn final : Dialect {
  StandIn(StringRef name, MLIRContext *context, TypeID id)
      : Dialect(name, context, id) {
    allowUnknownOperations();
    allowUnknownTypes();
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    return OpaqueAttr::get(StringAttr::get(getContext(), getNamespace()),
                           parser.getFullSymbolSpec(),
                           type ? type : NoneType::get(getContext()));
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    static constexpr auto kRefuse = [](OpAsmParser &parser,
                                       OperationState &state) -> ParseResult {
      return parser.emitError(parser.getNameLoc())
             << "can be read only in generic form; export '"
             << state.name.getDialectNamespace()
             << "' with `module.operation.get_asm(print_generic_op_form=True)` "
                "or `--mlir-print-op-generic`";
    };
    return ParseOpHook(kRefuse);
  }
};

/// Gives a stand-in its identity.
struct Name {
  StringRef name;
  SelfOwningTypeID id = {};
};
} // namespace

void idx::registerStandInDialects(DialectRegistry &registry) {
  static const Name kNames[] = {
      {"chlo"}, {"iree_linalg_ext"}, {"stablehlo"}, {"tm_tensor"}, {"vhlo"}};
  for (const Name &dialect : kNames) {
    if (registry.getDialectAllocator(dialect.name))
      continue;
    registry.insert(dialect.id, dialect.name, [&dialect](MLIRContext *context) {
      return context->getOrLoadDialect(dialect.name, dialect.id, [&] {
        return std::make_unique<StandIn>(dialect.name, context, dialect.id);
      });
    });
  }
}
