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

static bool isStream(StringRef path) {
  fs::file_status status;
  return path == "-" || (!fs::status(path, status) && fs::is_other(status));
}

/// Replacing a link would cut it from its file.
static bool isReplaceable(StringRef path) {
  fs::file_status status;
  return !isStream(path) &&
         (fs::status(path, status, /*follow=*/false) ||
          (fs::is_regular_file(status) && status.getLinkCount() == 1));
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

static Error writeInPlace(const OutputFile &file) {
  if (file.path == "-")
    return write(file, outs());
  std::error_code code;
  raw_fd_ostream os(file.path, code);
  return code ? createFileError(file.path, code) : write(file, os);
}

/// Creates a file beside `path`, with the permissions of any that is there.
static Expected<fs::TempFile> createDraft(StringRef path) {
  SmallString<128> model(sys::path::parent_path(path));
  sys::path::append(model, "idx-%%%%%%%%.tmp");
  fs::file_status status;
  bool isNew = static_cast<bool>(fs::status(path, status));
  return fs::TempFile::create(model, isNew ? fs::all_read | fs::all_write
                                           : status.permissions());
}

Error idx::writeAll(ArrayRef<OutputFile> files) {
  if (Error error = checkPaths(files))
    return error;

  std::vector<std::pair<fs::TempFile, StringRef>> drafts;
  scope_exit discardDrafts([&] {
    for (auto &[draft, path] : drafts)
      consumeError(draft.discard());
  });
  SmallVector<const OutputFile *> others;
  for (const OutputFile &file : files) {
    if (!isReplaceable(file.path)) {
      others.push_back(&file);
      continue;
    }
    Expected<fs::TempFile> draft = createDraft(file.path);
    if (!draft)
      return createFileError(file.path, draft.takeError());
    raw_fd_ostream os(draft->FD, /*shouldClose=*/false);
    drafts.emplace_back(std::move(*draft), file.path);
    if (Error error = write(file, os))
      return error;
  }

  for (const OutputFile *file : others)
    if (Error error = writeInPlace(*file))
      return error;
  for (auto &[draft, path] : drafts)
    if (Error error = draft.keep(path))
      return createFileError(path, std::move(error));
  return Error::success();
}
