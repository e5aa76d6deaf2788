//===- Package.h - A compiled program for the card --------------*- C++ -*-===//
//
// Tile numbers are physical, except in layouts and debug data.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PACKAGE_PACKAGE_H
#define TILE_PACKAGE_PACKAGE_H

#include "tile/Package/BatchPasses.h"
#include "tile/Package/EntryPoint.h"
#include "tile/Package/HostExchange.h"
#include "tile/Package/Recipe.h"
#include "tile/Target/ISA/AmpFlags.h"
#include "tile/Target/Layout/Layout.h"
#include "tile/Target/Layout/NumberKind.h"
#include "tile/Target/Layout/View.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/AddressRanges.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tile {

//===----------------------------------------------------------------------===//
// Tile images
//===----------------------------------------------------------------------===//

enum class SegmentKind : uint8_t {
  /// Every buffer, parameters included. It has no `data`, and shares no element
  /// with code or rows.
  Data,
  /// The completion word, the program's variables and the workers' stacks.
  Runtime,
  /// The machine code of one kernel or run-time routine.
  Routine,
  /// The supervisor program.
  Program,
  /// Exchange rows and their patch tables.
  Rows,
  /// Work tables, which kernels only read.
  Tables,
  /// The host program, with its routines and rows. It belongs to the transfers
  /// to and from the host, and not to the computation.
  Host
};

/// Immutable bytes that copies share.
class SharedBytes {
public:
  SharedBytes() = default;
  SharedBytes(std::vector<uint8_t> bytes)
      : bytes(std::make_shared<const std::vector<uint8_t>>(std::move(bytes))) {}
  static SharedBytes fromWords(ArrayRef<uint32_t> words);

  operator ArrayRef<uint8_t>() const { return {data(), size()}; }
  const uint8_t *data() const { return bytes ? bytes->data() : nullptr; }
  size_t size() const { return bytes ? bytes->size() : 0; }
  bool empty() const { return size() == 0; }
  const uint8_t *begin() const { return data(); }
  const uint8_t *end() const { return data() + size(); }
  /// All whole words.
  std::vector<uint32_t> getWords() const;

  bool operator==(const SharedBytes &other) const {
    return bytes == other.bytes || llvm::equal(*this, other);
  }

private:
  std::shared_ptr<const std::vector<uint8_t>> bytes;
};

/// A range of a tile's memory. Beyond `data` it is zero.
struct Segment {
  SegmentKind kind = SegmentKind::Data;
  uint32_t address = 0;
  uint32_t size = 0;
  /// In a package that was read from a file, equal data is held once.
  SharedBytes data = {};
  /// Debug data: which of DebugInfo::routines a segment of kind Routine holds.
  std::optional<uint32_t> routine = {};

  bool operator==(const Segment &) const = default;
};

/// A tile clears its status before each run. A kernel that meets a fault leaves
/// its return address in some word.
constexpr uint32_t kStatusWords = 5;

struct TileImage {
  int physicalTile = 0;
  uint32_t entryPoint = kEntryPoint;
  /// In any order. They do not overlap.
  std::vector<Segment> segments;
  /// Debug data: for each call of a kernel in the program, in address order,
  /// its index in DebugInfo::steps. It may be empty.
  std::vector<uint32_t> callSteps;
  /// Where its status lies in a segment of kind Runtime, or 0 if it has none.
  uint32_t statusAddress = 0;

  /// The addresses in segments of one kind.
  llvm::AddressRanges getAddresses(SegmentKind kind) const;

  bool operator==(const TileImage &) const = default;
};

//===----------------------------------------------------------------------===//
// Bindings
//===----------------------------------------------------------------------===//

/// A range of a binding's packed file, and where it lies on a tile.
struct Slice {
  int physicalTile = 0;
  uint32_t address = 0;
  uint64_t fileOffset = 0;
  uint64_t size = 0;

  bool operator==(const Slice &) const = default;
};

/// One use of a host tensor. The host applies `view`, narrows to `deviceType`
/// and packs: the packed file holds, member after member, the layout's shards
/// in order, each once, padded and in storage order. Replicas are slices of the
/// same file range. An argument may have several bindings.
struct Binding {
  std::string name;
  /// The position of the argument or result. Constants and state have none.
  std::optional<unsigned> position;
  ScalarType hostType = ScalarType::F32;
  NumberKind numberKind = NumberKind::Plain;
  /// The host tensor's shape is the view's source shape. The viewed tensor has
  /// the layout's shape, after a leading dimension of `members` if there are
  /// several.
  View view;
  ScalarType deviceType = ScalarType::F16;
  /// An F8 element stands for its value times 2^fp8Scale.
  int fp8Scale = 0;
  Layout layout;
  /// For a parameter that a Repeat iterates over, the number of iterations.
  int64_t members = 1;
  /// For an integer input that is used as an index, its exclusive bound.
  std::optional<int64_t> indexBound;
  /// Whether the F16 kernels that read it would take an infinity for NaN.
  bool mustBeFinite = false;
  /// Whether the model itself rounds it to F16, which takes a mask to minus
  /// infinity. Otherwise masks saturate.
  bool isRoundedByModel = false;
  /// For a GEMM's weights, the terms in each sum, by which random values are
  /// scaled. Otherwise 0.
  int64_t fanIn = 0;
  /// A constant's host tensor, or the initial one of state: row-major in
  /// `hostType`, or one element that fills it. Empty for arguments, results and
  /// elided constants.
  std::vector<uint8_t> data;
  /// They cover the file, unless the program never reads it and there are none.
  std::vector<Slice> slices;

  ArrayRef<int64_t> getHostShape() const { return view.getSourceShape(); }
  /// The bytes in the packed file.
  uint64_t getFileSize() const;

  bool operator==(const Binding &) const = default;
};

//===----------------------------------------------------------------------===//
// Debug data, which never decides cycles or results
//===----------------------------------------------------------------------===//

/// One step of all tiles, a call or a phase, and the source op it comes from.
struct StepInfo {
  std::string op;
  std::string location;
  /// If its kernels may fail the call, the message for that.
  std::string fault = {};
  /// The inputs, parameters and state that its kernels work on.
  std::vector<std::string> tensors = {};
  /// The products that its kernels compute, as indices in DebugInfo::grids.
  std::vector<int64_t> grids = {};

  bool operator==(const StepInfo &) const = default;
};

/// Code that programs call. Each tile links it at an address of its own.
struct RoutineInfo {
  /// Unique in the package, such as "gemm_f16_2" or "patch_row".
  std::string symbol;
  /// What reports call a kernel, such as "gemm_f16". Several kernels may share
  /// one. Empty for a run-time routine.
  std::string label;

  bool isKernel() const { return !label.empty(); }
  bool operator==(const RoutineInfo &) const = default;
};

struct PhaseInfo {
  std::string name;
  /// An index in DebugInfo::steps.
  uint32_t step = 0;

  bool operator==(const PhaseInfo &) const = default;
};

/// The same range of memory on consecutive logical tiles.
struct BufferExtent {
  int firstTile = 0;
  int numTiles = 1;
  uint32_t address = 0;
  uint32_t size = 0;

  bool isOnCard() const;
  bool operator==(const BufferExtent &) const = default;
};

struct BufferInfo {
  std::string name;
  std::string location;
  /// Its tensor type and layout as the IR prints them, if it has any.
  std::string layout;
  /// The first and last of DebugInfo::steps in which it is live.
  uint32_t firstStep = 0;
  uint32_t lastStep = 0;
  std::vector<BufferExtent> extents;

  bool operator==(const BufferInfo &) const = default;
};

struct DebugInfo {
  /// In program order. The body of a Repeat appears once, as in `phases`.
  std::vector<StepInfo> steps;
  std::vector<PhaseInfo> phases;
  std::vector<BufferInfo> buffers;
  /// The plan's grids as --grid takes them, one per GEMM.
  std::vector<std::string> grids;
  std::vector<RoutineInfo> routines;

  bool operator==(const DebugInfo &) const = default;
};

//===----------------------------------------------------------------------===//
// Packages
//===----------------------------------------------------------------------===//

struct Package {
  /// The tiles that take part.
  std::vector<TileImage> tiles;
  /// Written before each call, read after it, and uploaded once.
  std::vector<Binding> inputs, outputs, weights;
  DebugInfo debug;
  /// Gives the host tensors of the weights that are computed from others.
  Recipe recipe = {};
  /// Bindings describe the tensors of one pass.
  BatchPasses passes = {};
  /// Empty for a model with one function, which is entry 0 and has all
  /// positions.
  std::vector<EntryPoint> entries = {};
  /// What stays on the card between calls. The host may read and write it.
  std::vector<Binding> state = {};
  HostExchange hostExchange = {};
  /// The segments of each tile that is not among `tiles`. It only answers
  /// barriers.
  std::vector<Segment> idleImage = {};
  /// Those that the kernels were generated with.
  ipu::AmpFlags ampFlags = {};

  size_t getNumEntries() const { return std::max<size_t>(entries.size(), 1); }
  /// Whether `entry` reads one of `inputs`, or gives one of `outputs`.
  bool takes(size_t entry, const Binding &input) const;
  bool gives(size_t entry, const Binding &output) const;
  /// The list that a part of this kind indexes, or an empty one.
  ArrayRef<Binding> getBindings(FilePart::Kind kind) const;

  /// Checks the memory map, the bindings, the calls, the recipe and the passes.
  llvm::Error verify() const;

  bool operator==(const Package &) const = default;
};

/// Of the fields that we append to the loader's schema.
constexpr uint32_t kPackageVersion = 1002;

/// Writes an .ipuexe file. Equal packages give equal bytes.
void writePackage(const Package &package, llvm::raw_ostream &os);
/// Reads and verifies the contents of an .ipuexe file.
llvm::Expected<Package> readPackage(StringRef bytes);
/// The same for the file at `path`, which errors name.
llvm::Expected<Package> readPackageFile(StringRef path);

/// The version of an .ipuexe file, if it is one of ours. Reads only the header.
std::optional<uint32_t> getPackageVersion(StringRef bytes);
/// Reads today's fields from an intact file of `version`, and does not verify
/// what they say.
llvm::Expected<Package> readPackageFields(StringRef bytes, uint32_t version);

} // namespace tile

#endif // TILE_PACKAGE_PACKAGE_H
