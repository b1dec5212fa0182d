//===- OutputFiles.h - Writing all of a tool's files, or none -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_TOOLS_OUTPUTFILES_H
#define IDX_TOOLS_OUTPUTFILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace idx {

struct OutputFile {
  static OutputFile holding(llvm::StringRef path, llvm::StringRef contents) {
    return {path, [contents](llvm::raw_ostream &os) { os << contents; }};
  }

  /// "-" is the standard output.
  llvm::StringRef path;
  std::function<void(llvm::raw_ostream &)> write;
};

/// Writes all the files, or leaves all as they were. Streams, which cannot be
/// taken back, are written to just before the files are replaced.
llvm::Error writeAll(llvm::ArrayRef<OutputFile> files);

/// Returns whether `path` is "-", or another name of the standard output.
bool isStandardOutput(llvm::StringRef path);

/// Returns whether `path` is the standard output, a device or a pipe.
bool isStream(llvm::StringRef path);

/// Returns whether writing one path would replace the other. Either may not
/// exist yet.
bool isSameFile(llvm::StringRef first, llvm::StringRef second);

} // namespace idx

#endif // IDX_TOOLS_OUTPUTFILES_H
