//===- idx-compile.cpp - Compiles ahead of time ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Exit.h"
#include "../OutputFiles.h"
#include "idx-c/Program.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace idx;
using namespace llvm;

static cl::OptionCategory category("idx-compile options");

static cl::opt<std::string> path(cl::Positional, cl::Required,
                                 cl::desc("<file.mlir>"), cl::cat(category));
static cl::opt<std::string>
    target("target", cl::init("cpu"),
           cl::desc("cpu, cuda, cuda-sim, xpu or xpu-sim"), cl::cat(category));
static cl::opt<std::string> options(
    "options",
    cl::desc("Options of the target's pipeline, such as \"chip=sm_80\""),
    cl::cat(category));
static cl::opt<std::string> objectPath("o", cl::Required,
                                       cl::desc("The object file"),
                                       cl::value_desc("file.o"),
                                       cl::cat(category));
static cl::opt<std::string>
    headerPath("header",
               cl::desc("The C header (default: beside the object file)"),
               cl::value_desc("file.h"), cl::cat(category));
static cl::opt<std::string>
    prefix("prefix",
           cl::desc("What the C functions' names start with (default: the "
                    "object file's name)"),
           cl::cat(category));

namespace {
struct Outputs {
  std::string object;
  std::string header;
};
} // namespace

static void keepOutputs(const char *object, size_t size, const char *header,
                        const char *diagnostics, void *outputs) {
  errs() << diagnostics;
  *static_cast<Outputs *>(outputs) = {std::string(object, size), header};
}

static Error run() {
  auto file = MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return createFileError(path, file.getError());
  SmallString<128> besideObject(objectPath);
  sys::path::replace_extension(besideObject, "h");
  StringRef header =
      headerPath.empty() ? besideObject.str() : StringRef(headerPath);
  if (headerPath.empty() && !sys::path::has_extension(objectPath))
    return createStringError("--header is needed, as '" + objectPath +
                             "' has no extension to replace");
  if (isSameFile(header, objectPath) || isSameFile(path, header) ||
      isSameFile(path, objectPath))
    return createStringError("the source, the object file and the header must "
                             "be three files, but are '" +
                             path + "', '" + objectPath + "' and '" + header +
                             "'");
  if (prefix.getNumOccurrences() == 0)
    for (char c : sys::path::stem(objectPath))
      prefix += isAlnum(c) ? c : '_';

  Outputs outputs;
  if (idxCompileToObject((*file)->getBufferStart(), (*file)->getBufferSize(),
                         (*file)->getBufferIdentifier().str().c_str(),
                         target.c_str(), options.c_str(), prefix.c_str(),
                         keepOutputs, &outputs))
    return createStringError(Twine(idxGetLastError()));
  // A build system takes the object file for the sign that all went well.
  return writeAll({OutputFile::holding(header, outputs.header),
                   OutputFile::holding(objectPath, outputs.object)});
}

int main(int argc, char **argv) {
  InitLLVM initialization(argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([](raw_ostream &os) { os << "idx " IDX_VERSION "\n"; });
  cl::ParseCommandLineOptions(
      argc, argv, "Compiles idx ops to an object file and a C header\n");
  return exitWith(run(), "idx-compile");
}
