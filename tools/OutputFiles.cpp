//===- OutputFiles.cpp - Writing all of a tool's files, or none -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OutputFiles.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <deque>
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

bool idx::isStream(StringRef path) {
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
  return !fs::is_symlink_file(path) &&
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

static Error takeError(const OutputFile &file, raw_fd_ostream &os) {
  std::error_code code = os.error();
  os.clear_error();
  return code ? createFileError(file.path, code) : Error::success();
}

static Error writeInPlace(const OutputFile &file) {
  auto writeTo = [&](raw_fd_ostream &os) {
    file.write(os);
    os.flush();
    return takeError(file, os);
  };
  if (isStandardOutput(file.path))
    return writeTo(outs());
  std::error_code code;
  raw_fd_ostream os(file.path, code);
  return code ? createFileError(file.path, code) : writeTo(os);
}

/// Returns a new name beside `path`. `fs::TempFile` would also put a random
/// digit for each '%' in the folder's name.
static std::string getTemporaryPath(StringRef path) {
  SmallString<128> name, result(sys::path::parent_path(path));
  fs::createUniquePath("idx-%%%%%%%%%%%%.tmp", name, /*MakeAbsolute=*/false);
  sys::path::append(result, name);
  return result.str().str();
}

namespace {
/// The change of one file, which can be undone for as long as this lives.
class Update {
public:
  explicit Update(const OutputFile &file)
      : file(file), target(followLinks(file.path)),
        isNew(!fs::exists(target) && !fs::is_symlink_file(target)) {}
  Update(const Update &) = delete;
  Update &operator=(const Update &) = delete;
  ~Update();

  /// Writes a draft beside the file, if one may replace it.
  Error prepare();
  /// The last update of several needs no backup, so it takes one atomic step.
  Error commit(bool isLast);
  /// Undoes `commit`, also one that failed.
  void undo();

private:
  bool moveAside();

  const OutputFile &file;
  std::string target;
  bool isNew;
  std::string draft;
  /// The old file lies at `backup` if it was moved, and in `oldContents` if it
  /// was written in place.
  std::string backup;
  std::unique_ptr<MemoryBuffer> oldContents;
};
} // namespace

Update::~Update() {
  if (!backup.empty())
    std::ignore = fs::remove(backup);
  if (!draft.empty()) {
    std::ignore = fs::remove(draft);
    sys::DontRemoveFileOnSignal(draft);
  }
}

Error Update::prepare() {
  if (!isReplaceable(target))
    return Error::success();
  std::string path = getTemporaryPath(target);
  ErrorOr<fs::perms> old = fs::getPermissions(target);
  int descriptor = -1;
  if (std::error_code code =
          fs::openFileForWrite(path, descriptor, fs::CD_CreateNew, fs::OF_None,
                               old ? *old : fs::all_read | fs::all_write))
    return createFileError(file.path, code);
  draft = path;
  sys::RemoveFileOnSignal(draft);
  // Undoes the umask, on a file system that has permissions.
  if (old)
    std::ignore = fs::setPermissions(descriptor, *old);
  raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  file.write(os);
  os.close();
  return takeError(file, os);
}

bool Update::moveAside() {
  std::string path = getTemporaryPath(target);
  if (fs::rename(target, path))
    return false;
  backup = path;
  return true;
}

Error Update::commit(bool isLast) {
  if (!draft.empty() && (isNew || isLast || moveAside()) &&
      !fs::rename(draft, target))
    return Error::success();
  // A mount point, or another user's file in a sticky folder, cannot be renamed
  // either. A volatile buffer is a copy and not a mapping.
  if (auto old = MemoryBuffer::getFile(target, /*IsText=*/false,
                                       /*RequiresNullTerminator=*/true,
                                       /*IsVolatile=*/true))
    oldContents = std::move(*old);
  return writeInPlace(file);
}

void Update::undo() {
  if (isNew)
    std::ignore = fs::remove(target);
  else if (!backup.empty())
    std::ignore = fs::rename(std::exchange(backup, {}), target);
  else if (oldContents)
    consumeError(
        writeInPlace(OutputFile::holding(target, oldContents->getBuffer())));
}

Error idx::writeAll(ArrayRef<OutputFile> files) {
  if (Error error = checkPaths(files))
    return error;

  SmallVector<const OutputFile *> streams;
  std::deque<Update> updates;
  for (const OutputFile &file : files) {
    if (isStream(file.path))
      streams.push_back(&file);
    else if (Error error = updates.emplace_back(file).prepare())
      return error;
  }
  for (const OutputFile *stream : streams)
    if (Error error = writeInPlace(*stream))
      return error;
  for (auto [position, update] : enumerate(updates)) {
    if (Error error = update.commit(position + 1 == updates.size())) {
      for (size_t done = 0; done <= position; ++done)
        updates[done].undo();
      return error;
    }
  }
  return Error::success();
}
