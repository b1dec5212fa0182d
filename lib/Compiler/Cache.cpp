//===- Cache.cpp - Compilations kept on disk ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Cache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <link.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::idx;
namespace fs = llvm::sys::fs;

//===----------------------------------------------------------------------===//
// The format
//===----------------------------------------------------------------------===//

// Only the build that wrote a file reads it, so structs are kept as their
// bytes.

namespace {
struct Writer {
  template <typename Plain>
  void transfer(const Plain &value) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    bytes.append(reinterpret_cast<const char *>(&value), sizeof(value));
  }

  void transfer(const std::string &text) {
    transfer(text.size());
    bytes += text;
  }

  template <typename List>
  void transferSize(const List &list) {
    transfer(list.size());
  }

  std::string bytes;
};

/// Reads what has passed the checksum.
struct Reader {
  template <typename Plain>
  void transfer(Plain &value) {
    llvm::copy(take(sizeof(value)), reinterpret_cast<char *>(&value));
  }

  void transfer(std::string &text) { text = take(takeSize()); }

  template <typename List>
  void transferSize(List &list) {
    list.resize(takeSize());
  }

  size_t takeSize() {
    size_t size = 0;
    transfer(size);
    return size;
  }

  StringRef take(size_t size) {
    return std::exchange(rest, rest.substr(size)).take_front(size);
  }

  StringRef rest;
};
} // namespace

template <typename Archive, typename List>
static void transferList(Archive &archive, List &list) {
  archive.transferSize(list);
  for (auto &element : list)
    archive.transfer(element);
}

template <typename Archive, typename MaybeConstCompilation>
static void transfer(Archive &archive, MaybeConstCompilation &compilation) {
  archive.transferSize(compilation.signatures);
  for (auto &signature : compilation.signatures) {
    archive.transfer(signature.name);
    transferList(archive, signature.parameters);
    transferList(archive, signature.indexUses);
    transferList(archive, signature.results);
  }
  archive.transfer(compilation.code.object);
  archive.transfer(compilation.code.numEntries);
  archive.transfer(compilation.code.numLibraries);
  archive.transfer(compilation.diagnostics);
  archive.transfer(compilation.plans);
  archive.transferSize(compilation.kernels);
  for (auto &kernel : compilation.kernels) {
    archive.transfer(kernel.name);
    archive.transfer(kernel.bytecode);
  }
  archive.transfer(compilation.ptx);
}

static std::string hash(StringRef first, StringRef second = "") {
  llvm::BLAKE3 hasher;
  hasher.update(first);
  hasher.update(second);
  return llvm::toHex(hasher.final<20>(), /*LowerCase=*/true);
}

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

/// Returns the linker's hash of the binary that holds this code, or nothing.
static StringRef getBuildID() {
  auto visit = [](dl_phdr_info *binary, size_t, void *result) {
    auto here = reinterpret_cast<uintptr_t>(&getBuildID) - binary->dlpi_addr;
    ArrayRef segments(binary->dlpi_phdr, binary->dlpi_phnum);
    if (llvm::none_of(segments, [&](const auto &segment) {
          return here - segment.p_vaddr < segment.p_memsz;
        }))
      return 0;
    for (const auto &segment : segments) {
      if (segment.p_type != PT_NOTE)
        continue;
      Reader notes{{llvm::bit_cast<char *>(binary->dlpi_addr + segment.p_vaddr),
                    segment.p_memsz}};
      while (!notes.rest.empty()) {
        ElfW(Nhdr) note{};
        notes.transfer(note);
        notes.take(llvm::alignTo(note.n_namesz, 4));
        StringRef value = notes.take(llvm::alignTo(note.n_descsz, 4));
        if (note.n_type == NT_GNU_BUILD_ID)
          *static_cast<StringRef *>(result) = value;
      }
    }
    return 1;
  };
  StringRef id;
  dl_iterate_phdr(visit, &id);
  return id;
}

namespace {
class CacheEntry {
public:
  CacheEntry(const Source &source, const Specialization *specialization);

  std::optional<Compilation> read() const;
  void write(const Compilation &compilation) const;

private:
  /// Empty if there is no cache.
  std::string path;
  std::string key;
};
} // namespace

CacheEntry::CacheEntry(const Source &source,
                       const Specialization *specialization) {
  if (source.cacheDirectory.empty() || getBuildID().empty())
    return;
  auto host = llvm::expectedToOptional(detectHost());
  if (!host)
    return;
  std::vector<std::string> features = host->getFeatures().getFeatures();
  llvm::sort(features);

  Writer writer;
  for (const std::string &part :
       {getBuildID().str(), host->getCPU(), llvm::join(features, ","),
        source.text, source.name, source.options})
    writer.transfer(part);
  writer.transfer(source.target);
  writer.transfer(source.part);
  if (specialization) {
    writer.transfer(specialization->function.str());
    for (unsigned position : specialization->stridedArguments)
      writer.transfer(position);
  }
  key = hash(writer.bytes);
  // `pruneCache` touches only files with this prefix.
  path = source.cacheDirectory + "/llvmcache-" + key;
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

/// A file holds code to run, so it must not come from another user.
static bool isTrusted(const fs::file_status &status) {
  return fs::is_regular_file(status) &&
         (status.getUser() == geteuid() || status.getUser() == 0) &&
         !(status.permissions() & (fs::group_write | fs::others_write));
}

std::optional<Compilation> CacheEntry::read() const {
  fs::file_status status;
  if (path.empty() || fs::status(path, status) || !isTrusted(status))
    return std::nullopt;
  // Not mapped, as another process could cut it short.
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!file || (*file)->getBufferSize() < key.size())
    return std::nullopt;
  Reader reader{(*file)->getBuffer().drop_back(key.size())};
  if (!(*file)->getBuffer().ends_with(hash(key, reader.rest)))
    return std::nullopt;
  Compilation compilation;
  transfer(reader, compilation);
  return compilation;
}

void CacheEntry::write(const Compilation &compilation) const {
  StringRef directory = llvm::sys::path::parent_path(path);
  if (path.empty() ||
      fs::create_directories(directory, /*IgnoreExisting=*/true, fs::owner_all))
    return;
  Writer writer;
  transfer(writer, compilation);

  // Not `fs::TempFile`, which would install signal handlers in the process.
  // The model of a unique name has a '%' for each random digit.
  SmallString<128> temporary;
  fs::createUniquePath("-%%%%%%%%%%%%", temporary, /*MakeAbsolute=*/false);
  temporary.insert(temporary.begin(), path.begin(), path.end());
  int descriptor = -1;
  if (fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew, fs::OF_None,
                           fs::all_read | fs::owner_write))
    return;
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  os << writer.bytes << hash(key, writer.bytes);
  os.close();
  if (os.has_error() || fs::rename(temporary, path))
    std::ignore = fs::remove(temporary);
  os.clear_error();

  // A limit on bytes would abort where the disk's size is unknown.
  llvm::CachePruningPolicy policy;
  policy.Expiration = {};
  policy.MaxSizePercentageOfAvailableSpace = 0;
  policy.MaxSizeFiles = 4096;
  llvm::pruneCache(directory, policy);
}

idxrt::Error idx::compileWithCache(const Source &source,
                                   const Specialization *specialization,
                                   Compilation &result) {
  CacheEntry entry(source, specialization);
  if (std::optional<Compilation> cached = entry.read()) {
    result = std::move(*cached);
    return {};
  }
  idxrt::Error error = compile(source, specialization, result);
  if (!error)
    entry.write(result);
  return error;
}
