//===- IdxBase.td - The idx dialect, its types and attributes -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_DIALECT_IR_IDXBASE_TD
#define IDX_DIALECT_IR_IDXBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Idx_Dialect : Dialect {
  let name = "idx";
  let cppNamespace = "::mlir::idx";
  let summary = "Indexing operations and their gradients";
  let description = [{
    Gather, scatter, and the gradients of indexed assignment, strided
    slicing and selection. Every op is in destination-passing style: on tensors
    it returns one result for each destination, and on memrefs it writes them.

    Sums are reproducible and accurate unless an op is `relaxed`: the same input
    gives the same bits, `f16` and `bf16` add in `f32` and round once, and
    integers wrap.

    Constraints on every op:

    - (C1) The shaped operands are all tensors or all strided memrefs.
    - (C2) No operand has a rank above 8, or 2^63 bytes or more. An extent of 0
      counts as 1 here, so that every stride fits too.
    - (C3) Each destination has the element type of the data.
    - (C4) A memref destination is not also another operand.
    - (C5) Elements that are summed are neither `i1` nor 8-bit floats.

    A constraint on extents is checked by the verifier where they are static,
    and at run time where they are dynamic.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

def Idx_Integer : AnyTypeOf<[Index, AnyIntOfWidths<[8, 16, 32, 64]>],
                            "index or 8- to 64-bit integer">;

def Idx_F8 : Type<CPred<"$_self.isFloat(8)">, "8-bit float">;

def Idx_Element : AnyTypeOf<
    [I1, Idx_Integer, Idx_F8, F16, BF16, F32, F64, Complex<F32>, Complex<F64>],
    "i1, index, 8- to 64-bit integer or float, or complex f32 or f64">;

class Idx_ArrayOf<Type element>
    : AnyTypeOf<[RankedTensorOf<[element]>, MemRefOf<[element]>],
                "ranked tensor or memref of " # element.summary # " values",
                "::mlir::ShapedType">;

def Idx_Data : Idx_ArrayOf<Idx_Element>;
def Idx_Indices : Idx_ArrayOf<Idx_Integer>;
def Idx_Order : Idx_ArrayOf<AnyTypeOf<[I32, I64], "i32 or i64">>;
def Idx_Positions : Idx_ArrayOf<I64>;
def Idx_Mask : Idx_ArrayOf<I1>;
def Idx_IndicesOrMask : Idx_ArrayOf<
    AnyTypeOf<[I1, Idx_Integer], "i1, index or 8- to 64-bit integer">>;

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

def Idx_AxisAttr : TypedSignlessIntegerAttrBase<
    I64, "int64_t", "64-bit signless integer attribute"> {
  let convertFromStorage = "$_self.getInt()";
}

def Idx_OutOfBounds : I32Enum<"OutOfBounds", "what a bad index does", [
    I32EnumCase<"Error", 0, "error">,
    I32EnumCase<"Clamp", 1, "clamp">,
    I32EnumCase<"Drop", 2, "drop">,
    I32EnumCase<"Assume", 3, "assume">]> {
  let cppNamespace = "::mlir::idx";
}

def Idx_OutOfBoundsAttr
    : EnumAttr<Idx_Dialect, Idx_OutOfBounds, "out_of_bounds"> {
  let assemblyFormat = "`<` $value `>`";
}

def Idx_CombinerKind
    : I32Enum<"CombinerKind", "how several terms become one element", [
    I32EnumCase<"Sum", 0, "sum">,
    I32EnumCase<"Mean", 1, "mean">,
    I32EnumCase<"Prod", 2, "prod">,
    I32EnumCase<"Max", 3, "max">,
    I32EnumCase<"Min", 4, "min">,
    I32EnumCase<"Last", 5, "last">]> {
  let cppNamespace = "::mlir::idx";
}

def Idx_CombinerKindAttr : EnumAttr<Idx_Dialect, Idx_CombinerKind, "combiner"> {
  let assemblyFormat = "`<` $value `>`";
}

def Idx_SliceAttr : AttrDef<Idx_Dialect, "Slice"> {
  let mnemonic = "slice";
  let summary = "The bounds of a slice of one axis";
  let description = [{
    `#idx.slice<start:end:step>`, as in NumPy. A bound may be left out, and `?`
    (`ShapedType::kDynamic`) stands for one that an operand supplies.
  }];
  let parameters = (ins "std::optional<int64_t>":$start,
                        "std::optional<int64_t>":$end,
                        "std::optional<int64_t>":$step);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// Returns start, end and step.
    std::array<std::optional<int64_t>, 3> getBounds() const {
      return {getStart(), getEnd(), getStep()};
    }
  }];
}

def Idx_SliceArrayAttr : TypedArrayAttrBase<Idx_SliceAttr, "array of slices">;

#endif // IDX_DIALECT_IR_IDXBASE_TD
