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

#include <filesystem>
#include <tuple>
#include <unistd.h>

using namespace idx;
using namespace llvm;
namespace fs = sys::fs;

bool idx::isStandardOutput(StringRef path) {
  fs::file_status named, standard;
  return path == "-" ||
         (!fs::status(path, named) && !fs::status(STDOUT_FILENO, standard) &&
          fs::equivalent(named, standard) &&
          named.type() != fs::file_type::character_file);
}

static bool isStream(StringRef path) {
  fs::file_status status;
  return isStandardOutput(path) ||
         (!fs::status(path, status) && fs::is_other(status));
}

/// Returns the file that writing `path` would write, which may not exist yet.
/// Stops at a link that stands for an open file descriptor, or is in a cycle.
static std::string followLinks(StringRef path) {
  constexpr int kMostLinks = 40;
  std::filesystem::path current = path.str();
  for (int count = 0; count < kMostLinks; ++count) {
    std::error_code code;
    std::filesystem::path target = read_symlink(current, code);
    StringRef name = current.native();
    if (code || name.starts_with("/dev/fd/") || name.starts_with("/proc/"))
      break;
    current = current.parent_path() / target;
  }
  return current;
}

static StringRef getFolder(StringRef path) {
  return sys::path::has_parent_path(path) ? sys::path::parent_path(path) : ".";
}

/// Writing in place reports what is wrong with a read-only file, and may still
/// work in a read-only folder.
static bool isReplaceable(StringRef path) {
  return !isStream(path) && !fs::is_symlink_file(path) &&
         (!fs::exists(path) ||
          (fs::can_write(path) && fs::can_write(getFolder(path))));
}

bool idx::isSameFile(StringRef firstPath, StringRef secondPath) {
  if (isStream(firstPath) || isStream(secondPath))
    return false;
  std::string first = followLinks(firstPath), second = followLinks(secondPath);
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
  if (isStandardOutput(file.path))
    return write(file, outs());
  std::error_code code;
  raw_fd_ostream os(file.path, code);
  return code ? createFileError(file.path, code) : write(file, os);
}

/// Creates a file beside `path`, with the permissions of any that is there.
static Expected<fs::TempFile> createDraft(StringRef path) {
  SmallString<128> model(sys::path::parent_path(path));
  sys::path::append(model, "idx-%%%%%%%%.tmp");
  ErrorOr<fs::perms> old = fs::getPermissions(path);
  Expected<fs::TempFile> draft =
      fs::TempFile::create(model, old ? *old : fs::all_read | fs::all_write);
  // Undoes the umask, on a file system that has permissions.
  if (draft && old)
    std::ignore = fs::setPermissions(draft->FD, *old);
  return draft;
}

Error idx::writeAll(ArrayRef<OutputFile> files) {
  if (Error error = checkPaths(files))
    return error;

  std::vector<std::pair<fs::TempFile, std::string>> drafts;
  scope_exit discardDrafts([&] {
    for (auto &[draft, path] : drafts)
      consumeError(draft.discard());
  });
  SmallVector<const OutputFile *> others;
  for (const OutputFile &file : files) {
    std::string target = followLinks(file.path);
    if (!isReplaceable(target)) {
      others.push_back(&file);
      continue;
    }
    Expected<fs::TempFile> draft = createDraft(target);
    if (!draft)
      return createFileError(file.path, draft.takeError());
    raw_fd_ostream os(draft->FD, /*shouldClose=*/false);
    drafts.emplace_back(std::move(*draft), target);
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
