//===- SourceText.cpp - Source files as editors save them -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/SourceText.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/ConvertUTF.h"

using namespace mlir;

/// The parser takes stack for each open bracket, and sets no limit itself.
static constexpr int kMaxDepth = 200;

static bool nestsTooDeep(StringRef rest) {
  for (int depth = 0; !rest.empty(); rest = rest.substr(1)) {
    if (rest.starts_with("//")) {
      rest = rest.drop_until([](char c) { return c == '\n' || c == '\r'; });
    } else if (rest.consume_front("\"")) {
      while (!rest.empty() && rest.front() != '"')
        rest = rest.substr(rest.front() == '\\' ? 2 : 1);
    } else if (rest.starts_with("->") || rest.starts_with(">=") ||
               rest.starts_with("<=")) {
      rest = rest.substr(1);
    } else if (StringRef(")]}>").contains(rest.front())) {
      --depth;
    } else if (StringRef("([{<").contains(rest.front()) &&
               ++depth > kMaxDepth) {
      return true;
    }
  }
  return false;
}

/// Without a mark, such text shows by the zeros in its first ASCII character.
static bool hasWideCharacters(StringRef text) {
  return llvm::hasUTF16ByteOrderMark({text.data(), text.size()}) ||
         text.take_front(2).contains('\0');
}

llvm::Expected<llvm::MemoryBufferRef>
idx::getParsable(llvm::MemoryBufferRef source) {
  if (isBytecode(source))
    return source;
  StringRef text = source.getBuffer(), name = source.getBufferIdentifier();
  if (hasWideCharacters(text))
    return llvm::createStringError(
        name + ": error: the source must be UTF-8 text or MLIR bytecode, but "
               "starts like UTF-16 or UTF-32");
  if (nestsTooDeep(text))
    return llvm::createStringError(name +
                                   ": error: brackets must nest at most " +
                                   Twine(kMaxDepth) + " deep, but nest deeper");
  text.consume_front("\xEF\xBB\xBF");
  return llvm::MemoryBufferRef(text, name);
}
