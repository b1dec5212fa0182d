//===- Mutator.cpp - Changes MLIR text word by word -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Changes of single bytes seldom get past the parser, let alone a verifier.
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <random>

using namespace llvm;

/// Words that can stand for each other, split by `|`.
static constexpr StringLiteral kNumbers =
    "0|1|1|2|3|4|7|8|9|16|33|64|257|4096|65537|?|?|-1|-2|-9|2147483647|"
    "2147483648|4294967297|1099511627776|4611686018427387904|"
    "9223372036854775807|-9223372036854775808";
static constexpr StringLiteral kElements =
    "i1>|i8>|ui8>|si16>|i16>|i32>|ui32>|i64>|ui64>|index>|f16>|bf16>|f32>|f64>|"
    "f8E5M2>|f8E8M0FNU>|complex<f32>>|complex<f64>>|i4>|tf32>";
static constexpr StringLiteral kClauses =
    " axis(1)| axis(-1)| batch_dims(1)| packed| no_wrap| sorted| unique| clamp|"
    " relaxed| zero_init| accumulate| out_of_bounds(clamp)| "
    "out_of_bounds(drop)|"
    " out_of_bounds(assume)| axes [-1]| squeeze [0]";
static constexpr StringLiteral kAnnotations =
    ", 1|, \"encoding\"|, strided<[?], offset: ?>|, strided<[-1], offset: 9>|"
    ", strided<[0, 1]>|, strided<[?, ?], offset: ?>|, strided<[1, 4294967296]>|"
    ", affine_map<(i, j) -> (j, i)>|, affine_map<(i) -> (i floordiv 2)>";

namespace {
class Mutator {
public:
  Mutator(StringRef text, unsigned seed) : text(text), random(seed) {}

  void mutate() {
    switch (draw(8)) {
    case 0:
    case 1:
      return replace(findNumber(), pick(kNumbers));
    case 2:
      return replace(pickPresent(kElements), pick(kElements));
    case 3:
      return replace(pickPresent(kClauses), "");
    case 4:
      return addClause();
    case 5:
      return replace("<" + findNumber(), "<" + pick(kNumbers));
    default:
      return changeType();
    }
  }

  StringRef getText() const { return text; }
  size_t draw(size_t bound) { return random() % std::max<size_t>(bound, 1); }

private:
  std::string pick(StringRef words) {
    auto all = to_vector(split(words, '|'));
    return all[draw(all.size())].str();
  }

  std::string pickPresent(StringRef words) {
    auto present = to_vector(split(words, '|'));
    erase_if(present,
             [&](StringRef word) { return !getText().contains(word); });
    return present.empty() ? "" : present[draw(present.size())].str();
  }

  StringRef getRandomTail() { return getText().substr(draw(text.size())); }

  std::string findNumber() {
    auto isPart = [](char c) { return isDigit(c) || c == '?'; };
    return getRandomTail().drop_until(isPart).take_while(isPart).str();
  }

  /// Replaces `from` everywhere, so that types still agree, or sometimes once.
  /// Parts of longer numbers and of names stay.
  void replace(const std::string &from, const std::string &to) {
    bool isOnce = draw(8) == 0;
    size_t at = isOnce ? draw(text.size()) : 0;
    while (!from.empty() && (at = text.find(from, at)) != std::string::npos) {
      bool isPart = isDigit(text[at + from.size()]) ||
                    (at > 0 && isAlnum(from.front()) && text[at - 1] != 'x' &&
                     (isAlnum(text[at - 1]) || text[at - 1] == '%'));
      if (!isPart)
        text.replace(at, from.size(), to);
      at += isPart ? from.size() : to.size();
      if (isOnce)
        return;
    }
  }

  void addClause() {
    size_t op = text.find("idx.", draw(text.size() / 2));
    size_t colon = text.find(" : ", op);
    // A colon in parentheses belongs to an operand.
    while (colon != std::string::npos &&
           text.find(')', colon) <
               std::min(text.find('(', colon), text.find('\n', colon)))
      colon = text.find(" : ", colon + 1);
    if (colon != std::string::npos)
      text.insert(colon, pick(kClauses));
  }

  /// Adds or removes an axis, or adds a layout, memory space or encoding.
  void changeType() {
    StringRef body = getRandomTail().split('<').second.split('>').first;
    std::string changed;
    switch (draw(4)) {
    case 0:
      changed = pick(kNumbers) + "x" + body.str();
      break;
    case 1:
      changed = body.split('x').second;
      break;
    case 2:
      changed = pick(kNumbers) + "x" + body.split('x').second.str();
      break;
    default:
      changed = body.str() + pick(kAnnotations);
    }
    replace("<" + body.str() + ">", "<" + changed + ">");
  }

  std::string text;
  std::minstd_rand random;
};
} // namespace

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  StringRef original = toStringRef(ArrayRef(data, size));
  Mutator mutator(original, seed);
  if (mutator.draw(4) != 0)
    for (int tries = 0; tries < 8 && mutator.getText() == original; ++tries)
      mutator.mutate();
  StringRef text = mutator.getText();
  if (text == original || text.size() > maxSize)
    return LLVMFuzzerMutate(data, size, maxSize);
  copy(text, data);
  return text.size();
}
