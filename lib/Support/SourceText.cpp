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

/// The parser takes stack for each open bracket, and scans a dialect's type to
/// its end again at each level, so `checkLimits` could not stop it in time.
static constexpr int kMaxDepth = 200;

static constexpr StringLiteral kByteOrderMark = "\xEF\xBB\xBF";

/// Drops a comment or a string from the front of `rest`, if one is there.
static bool consumeProse(StringRef &rest) {
  if (rest.starts_with("//")) {
    rest = rest.drop_until([](char c) { return c == '\n' || c == '\r'; });
    return true;
  }
  if (!rest.consume_front("\""))
    return false;
  while (!rest.empty() && !rest.consume_front("\""))
    rest = rest.substr(rest.front() == '\\' ? 2 : 1);
  return true;
}

/// Rewrites the blanks that the parser does not know: lone carriage returns,
/// no-break and zero-width spaces, and the marks of files that were joined.
static std::string normalizeBlanks(StringRef rest) {
  std::string text;
  while (!rest.empty()) {
    StringRef start = rest;
    if (consumeProse(rest)) {
      text += start.drop_back(rest.size());
    } else if (rest.consume_front("\r\n") || rest.consume_front("\r")) {
      text += '\n';
    } else if (rest.consume_front("\xC2\xA0") ||
               rest.consume_front("\xE2\x80\x8B") ||
               rest.consume_front(kByteOrderMark)) {
      text += ' ';
    } else {
      text += rest.front();
      rest = rest.drop_front();
    }
  }
  return text;
}

static bool nestsTooDeep(StringRef rest) {
  for (int depth = 0; !rest.empty();) {
    if (consumeProse(rest) || rest.consume_front("->") ||
        rest.consume_front(">=") || rest.consume_front("<="))
      continue;
    if (StringRef(")]}>").contains(rest.front()))
      --depth;
    if (StringRef("([{<").contains(rest.front()) && ++depth > kMaxDepth)
      return true;
    rest = rest.drop_front();
  }
  return false;
}

/// Without a mark, such text shows by the zeros in its first ASCII character.
static bool hasWideCharacters(StringRef text) {
  return llvm::hasUTF16ByteOrderMark({text.data(), text.size()}) ||
         text.take_front(2).contains('\0');
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
idx::getParsable(llvm::MemoryBufferRef source) {
  if (isBytecode(source))
    return llvm::MemoryBuffer::getMemBuffer(source,
                                            /*RequiresNullTerminator=*/false);
  StringRef text = source.getBuffer(), name = source.getBufferIdentifier();
  if (hasWideCharacters(text))
    return llvm::createStringError(
        name + ": error: the source must be UTF-8 text or MLIR bytecode, but "
               "starts like UTF-16 or UTF-32");
  if (nestsTooDeep(text))
    return llvm::createStringError(name +
                                   ": error: brackets must nest at most " +
                                   Twine(kMaxDepth) + " deep, but nest deeper");
  text.consume_front(kByteOrderMark);
  return llvm::MemoryBuffer::getMemBufferCopy(normalizeBlanks(text), name);
}
