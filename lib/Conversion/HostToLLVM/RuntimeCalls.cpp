//===- RuntimeCalls.cpp - Emitting calls of the runtime -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/RuntimeCalls.h"

using namespace mlir;
using namespace mlir::idx;

RuntimeCalls::RuntimeCalls(ModuleOp module) : module(module) {
  for (auto symbol : module.getOps<SymbolOpInterface>())
    names.insert(symbol.getName());
}

OpBuilder RuntimeCalls::getModuleBuilder() {
  return OpBuilder::atBlockBegin(module.getBody());
}

std::string RuntimeCalls::getFreeName(StringRef suffix) {
  std::string name;
  do {
    name = ("idx_" + Twine(nextNumber++) + suffix).str();
  } while (!names.insert(name).second);
  return name;
}

Value RuntimeCalls::call(ImplicitLocOpBuilder &b, StringRef name,
                         ValueRange arguments, Type resultType) {
  LLVM::LLVMFuncOp &function = functions[name];
  if (!function) {
    auto type = LLVM::LLVMFunctionType::get(
        resultType ? resultType : b.getType<LLVM::LLVMVoidType>(),
        llvm::to_vector(arguments.getTypes()));
    OpBuilder top = getModuleBuilder();
    function = LLVM::LLVMFuncOp::create(top, module.getLoc(), name, type);
  }
  return LLVM::CallOp::create(b, function, arguments).getResult();
}

LLVM::LLVMFuncOp RuntimeCalls::addFunction(Location loc,
                                           LLVM::LLVMFunctionType type) {
  OpBuilder top = getModuleBuilder();
  return LLVM::LLVMFuncOp::create(top, loc, getFreeName("_thunk"), type,
                                  LLVM::Linkage::Internal);
}

Value RuntimeCalls::getString(ImplicitLocOpBuilder &b, StringRef bytes) {
  return getString(b, b.getStringAttr(bytes));
}

Value RuntimeCalls::getString(ImplicitLocOpBuilder &b, StringAttr bytes) {
  LLVM::GlobalOp &global = strings[bytes];
  if (!global) {
    OpBuilder top = getModuleBuilder();
    // A cubin is read in place, so it must be aligned.
    global = LLVM::GlobalOp::create(
        top, module.getLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Private, getFreeName("_string"),
        b.getStringAttr(bytes.str() + '\0'), /*alignment=*/8);
  }
  return LLVM::AddressOfOp::create(b, global);
}

Value RuntimeCalls::getSlot(ImplicitLocOpBuilder &b, StringRef key,
                            StringRef suffix) {
  LLVM::GlobalOp &global = slots[key];
  if (!global) {
    OpBuilder top = getModuleBuilder();
    global = LLVM::GlobalOp::create(
        top, module.getLoc(), b.getI64Type(), /*isConstant=*/false,
        LLVM::Linkage::Internal, getFreeName(suffix), b.getI64IntegerAttr(0));
  }
  return LLVM::AddressOfOp::create(b, global);
}

static LLVM::AllocaOp allocateEmpty(ImplicitLocOpBuilder &b) {
  return LLVM::AllocaOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                b.getI64Type(),
                                LLVM::ConstantOp::create(b, b.getI64Type(), 0));
}

/// Gives `area` at least `count` words, and returns how many it had.
static size_t grow(LLVM::AllocaOp area, size_t count) {
  auto size = area.getArraySize().getDefiningOp<LLVM::ConstantOp>();
  size_t before = cast<IntegerAttr>(size.getValue()).getInt();
  size.setValueAttr(IntegerAttr::get(size.getType(), std::max(before, count)));
  return before;
}

RuntimeCalls::Frame &RuntimeCalls::getFrame(ImplicitLocOpBuilder &b) {
  Region *body = b.getInsertionBlock()->getParent();
  while (!isa<FunctionOpInterface>(body->getParentOp()))
    body = body->getParentRegion();

  Frame &frame = frames[body];
  if (!frame.words) {
    auto top = ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), &body->front());
    frame.words = allocateEmpty(top);
  }
  return frame;
}

Value idx::getWordAddress(ImplicitLocOpBuilder &b, Value base,
                          size_t position) {
  return LLVM::GEPOp::create(
      b, base.getType(), b.getI64Type(), base,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(position)});
}

Value RuntimeCalls::storeWords(ImplicitLocOpBuilder &b, ValueRange values) {
  LLVM::AllocaOp words = getFrame(b).words;
  grow(words, values.size());
  for (auto [position, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(b, value, getWordAddress(b, words, position));
  return words;
}

Value RuntimeCalls::storePointersTo(ImplicitLocOpBuilder &b,
                                    ValueRange values) {
  Value words = storeWords(b, values);
  LLVM::AllocaOp &pointers = getFrame(b).pointers;
  ImplicitLocOpBuilder top(b.getLoc(), b.getContext());
  top.setInsertionPointAfterValue(pointers ? pointers : words);
  if (!pointers)
    pointers = allocateEmpty(top);
  for (size_t position = grow(pointers, values.size());
       position < values.size(); ++position) {
    Value word = getWordAddress(top, words, position);
    LLVM::StoreOp::create(top, word, getWordAddress(top, pointers, position));
  }
  return pointers;
}
