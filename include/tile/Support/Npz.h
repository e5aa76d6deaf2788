//===- Npz.h - NumPy's .npz archives ----------------------------*- C++ -*-===//

#ifndef TILE_SUPPORT_NPZ_H
#define TILE_SUPPORT_NPZ_H

#include "tile/Support/Npy.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

#include <functional>
#include <memory>

struct zip;

namespace tile {

/// Reads the arrays of a stored, deflated or ZIP64 archive one at a time.
/// Those that NpzWriter wrote are inflated on LLVM's thread pool. Errors name
/// the file and the array.
class NpzReader {
public:
  static llvm::Expected<NpzReader> open(StringRef path);
  /// The same for an archive in memory, as one from a pipe must be.
  static llvm::Expected<NpzReader>
  open(std::unique_ptr<llvm::MemoryBuffer> file);

  StringRef getPath() const { return path; }

  /// Returns the arrays' names, without ".npy", in the archive's order. As in
  /// NumPy, a name that occurs twice stands for its last member.
  ArrayRef<std::string> getNames() const { return names; }
  bool contains(StringRef name) const { return entries.contains(name); }
  /// Returns the names of the members that are not arrays.
  ArrayRef<std::string> getOtherMembers() const { return otherMembers; }

  /// An array of more than `mostBytes` is refused before it is inflated.
  llvm::Expected<NpyArray> read(StringRef name,
                                uint64_t mostBytes = UINT64_MAX);
  /// The same in parts. Damage may show only after the last of them.
  llvm::Error read(StringRef name, NpyConsumer consumer,
                   uint64_t mostBytes = UINT64_MAX);

private:
  NpzReader(StringRef path, uint64_t archiveBytes);
  /// Opens the archive at `path`, or in `buffer` if there is one.
  llvm::Error load();
  /// Calls `decode` with the size and the bytes of an array's member.
  llvm::Error
  readMember(StringRef name, uint64_t mostBytes,
             function_ref<llvm::Error(uint64_t, ByteSource)> decode);

  std::string path;
  uint64_t archiveBytes;
  std::unique_ptr<llvm::MemoryBuffer> buffer;
  std::unique_ptr<zip, void (*)(zip *)> archive;
  std::vector<std::string> names, otherMembers;
  llvm::StringMap<uint64_t> entries;
};

/// Collects arrays and writes them as a deflated archive. Elements are fetched
/// and compressed in pieces during `write`, on LLVM's thread pool, so an array
/// need never be in memory as a whole. The bytes of the file depend only on the
/// arrays.
class NpzWriter {
public:
  /// Fills `bytes` with the elements from number `first` on, in C order. It may
  /// be called from several threads at once.
  using Producer =
      std::function<void(int64_t first, MutableArrayRef<char> bytes)>;

  struct Member {
    std::string name;
    NpyHeader header;
    Producer producer;
    std::shared_ptr<void> owner;
  };

  void add(StringRef name, NpyHeader header, Producer producer);

  /// Adds an array whose elements must stay in place until `write` returns.
  void addBorrowed(StringRef name, NpyHeader header, const void *elements);

  /// Adds an array that the writer keeps. Without a shape it is a vector.
  template <typename T>
  void add(StringRef name, std::vector<T> values,
           ArrayRef<int64_t> shape = {}) {
    NpyHeader header{NpyType::of<T>(), SmallVector<int64_t, 4>(shape)};
    if (shape.empty())
      header.shape.push_back(values.size());
    assert(header.getNumElements() == static_cast<int64_t>(values.size()));
    auto kept = std::make_shared<std::vector<T>>(std::move(values));
    addBorrowed(name, std::move(header), kept->data());
    members.back().owner = std::move(kept);
  }

  template <typename T>
  void addScalar(StringRef name, T value) {
    add(name, std::vector<T>{value});
    members.back().header.shape.clear();
  }

  ArrayRef<Member> getMembers() const { return members; }

  void write(llvm::raw_ostream &stream) const;
  /// Writes a file, whole or not at all.
  llvm::Error write(StringRef path) const;

private:
  std::vector<Member> members;
};

} // namespace tile

#endif // TILE_SUPPORT_NPZ_H
