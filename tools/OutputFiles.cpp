//===- OutputFiles.cpp - Writing all of a tool's files, or none -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OutputFiles.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace idx;
using namespace llvm;
namespace fs = sys::fs;

/// Devices and pipes are written to, never replaced.
static bool isStream(StringRef path) {
  fs::file_status status;
  return path == "-" || (!fs::status(path, status) && fs::is_other(status));
}

/// Replacing a symbolic link would cut it from its file.
static SmallString<128> followLinks(StringRef path) {
  SmallString<128> real;
  return fs::real_path(path, real) ? SmallString<128>(path) : real;
}

bool idx::isSameFile(StringRef first, StringRef second) {
  auto getFolder = [](StringRef name) {
    return sys::path::has_parent_path(name) ? sys::path::parent_path(name)
                                            : ".";
  };
  if (isStream(first) || isStream(second))
    return false;
  return fs::equivalent(first, second) ||
         (sys::path::filename(first) == sys::path::filename(second) &&
          fs::equivalent(getFolder(first), getFolder(second)));
}

static Error checkPaths(ArrayRef<OutputFile> files) {
  for (auto [position, file] : enumerate(files)) {
    if (fs::is_directory(file.path))
      return createFileError(file.path,
                             std::make_error_code(std::errc::is_a_directory));
    for (const OutputFile &earlier : files.take_front(position))
      if (isSameFile(earlier.path, file.path))
        return createStringError("each output needs a file of its own, but '" +
                                 earlier.path + "' and '" + file.path +
                                 "' are one");
  }
  return Error::success();
}

static Error write(const OutputFile &file, raw_fd_ostream &os) {
  file.write(os);
  os.flush();
  std::error_code code = os.error();
  os.clear_error();
  return code ? createFileError(file.path, code) : Error::success();
}

static Error writeStream(const OutputFile &file) {
  if (file.path == "-")
    return write(file, outs());
  std::error_code code;
  raw_fd_ostream os(file.path, code);
  return code ? createFileError(file.path, code) : write(file, os);
}

Error idx::writeAll(ArrayRef<OutputFile> files) {
  if (Error error = checkPaths(files))
    return error;

  std::vector<std::pair<fs::TempFile, SmallString<128>>> drafts;
  scope_exit discardDrafts([&] {
    for (auto &[draft, destination] : drafts)
      consumeError(draft.discard());
  });
  for (const OutputFile &file : files) {
    if (isStream(file.path))
      continue;
    SmallString<128> destination = followLinks(file.path);
    auto draft = fs::TempFile::create(destination + ".%%%%%%.tmp");
    if (!draft)
      return createFileError(file.path, draft.takeError());
    raw_fd_ostream os(draft->FD, /*shouldClose=*/false);
    drafts.emplace_back(std::move(*draft), destination);
    if (Error error = write(file, os))
      return error;
  }

  for (const OutputFile &file : files)
    if (isStream(file.path))
      if (Error error = writeStream(file))
        return error;
  for (auto &[draft, destination] : drafts)
    if (Error error = draft.keep(destination))
      return createFileError(destination, std::move(error));
  return Error::success();
}
