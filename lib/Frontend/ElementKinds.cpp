//===- ElementKinds.cpp - The element types of arrays ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frontend/ElementKinds.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace mlir::idx;

template <unsigned Width,
          IntegerType::SignednessSemantics Sign = IntegerType::Signless>
static Type getInteger(MLIRContext *context) {
  return IntegerType::get(context, Width, Sign);
}

template <typename Float>
static Type getFloat(MLIRContext *context) {
  return Float::get(context);
}

template <typename Float>
static Type getComplex(MLIRContext *context) {
  return ComplexType::get(Float::get(context));
}

namespace {
struct ElementKind {
  const char *name;
  Type (*getType)(MLIRContext *);
};
} // namespace

/// In the order of `IdxElementType`.
static constexpr ElementKind kKinds[] = {
    {"bool", getInteger<1>},
    {"int8", getInteger<8>},
    {"int16", getInteger<16>},
    {"int32", getInteger<32>},
    {"int64", getInteger<64>},
    {"uint8", getInteger<8, IntegerType::Unsigned>},
    {"uint16", getInteger<16, IntegerType::Unsigned>},
    {"uint32", getInteger<32, IntegerType::Unsigned>},
    {"uint64", getInteger<64, IntegerType::Unsigned>},
    {"float16", getFloat<Float16Type>},
    {"bfloat16", getFloat<BFloat16Type>},
    {"float32", getFloat<Float32Type>},
    {"float64", getFloat<Float64Type>},
    {"complex64", getComplex<Float32Type>},
    {"complex128", getComplex<Float64Type>},
    {"float8_e5m2", getFloat<Float8E5M2Type>},
    {"float8_e4m3", getFloat<Float8E4M3Type>},
    {"float8_e4m3fn", getFloat<Float8E4M3FNType>},
    {"float8_e5m2fnuz", getFloat<Float8E5M2FNUZType>},
    {"float8_e4m3fnuz", getFloat<Float8E4M3FNUZType>},
    {"float8_e4m3b11fnuz", getFloat<Float8E4M3B11FNUZType>},
    {"float8_e3m4", getFloat<Float8E3M4Type>},
    {"float8_e8m0fnu", getFloat<Float8E8M0FNUType>},
};
static_assert(std::size(kKinds) == IdxElementF8E8M0FNU + 1);

const char *frontend::getNumPyName(int32_t element) {
  return static_cast<uint32_t>(element) < std::size(kKinds)
             ? kKinds[element].name
             : nullptr;
}

Type frontend::getElementType(IdxElementType element, MLIRContext *context) {
  return kKinds[element].getType(context);
}
