//===- Reader.cpp - Reads .ipuexe files -----------------------------------===//
//
// Cap'n Proto reports a malformed message by throwing, so this file does too,
// and readPackage turns both into errors.
//
//===----------------------------------------------------------------------===//

#include "Wire.h"
#include "tile/Package/Package.h"
#include "tile/Support/Archive.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Target/Layout/Limits.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Endian.h"

#include <stdexcept>

using namespace tile;

static void require(bool condition, const llvm::Twine &message) {
  if (!condition)
    throw std::runtime_error(message.str());
}

static std::string fromWire(capnp::Text::Reader text) {
  return {text.begin(), text.size()};
}

template <typename Container, typename List>
static Container readNumbers(List list) {
  Container numbers;
  numbers.reserve(list.size());
  for (auto number : list)
    numbers.push_back(number);
  return numbers;
}

template <typename Enum, typename WireEnum>
static Enum readEnum(WireEnum value, WireEnum last) {
  require(value <= last, "an enumeration is out of range");
  return static_cast<Enum>(value);
}

static ScalarType readType(capnp::Text::Reader name) {
  std::optional<ScalarType> type = symbolizeScalarType(fromWire(name));
  require(type.has_value(), "unknown element type '" + fromWire(name) + "'");
  return *type;
}

template <typename T>
static T require(llvm::Expected<T> value) {
  if (!value)
    throw std::runtime_error(llvm::toString(value.takeError()));
  return std::move(*value);
}

template <typename List, typename... Context>
static auto readAll(List list, Context &...context) {
  std::vector<decltype(fromWire(list[0], context...))> values;
  values.reserve(list.size());
  for (auto element : list)
    values.push_back(fromWire(element, context...));
  return values;
}

// These are in the namespace of their arguments so that readAll finds them.
namespace tile::wire {
using ::fromWire;

/// The data of the segments read so far, so that equal data is held once.
using SeenData = llvm::DenseMap<ArrayRef<uint8_t>, SharedBytes>;

static tile::Segment fromWire(Segment::Reader in, SeenData &seen) {
  tile::Segment segment{
      readEnum<SegmentKind>(in.getKind(), Segment::Kind::HOST), in.getAddress(),
      in.getMemorySize()};
  if (capnp::Data::Reader data = in.getData(); data.size() != 0) {
    ArrayRef<uint8_t> bytes(data.begin(), data.size());
    SharedBytes &shared = seen[bytes];
    if (shared.empty())
      shared = bytes.vec();
    segment.data = shared;
  }
  if (in.getRoutine() >= 0)
    segment.routine = in.getRoutine();
  return segment;
}

static void readTiles(Application::Reader in, Package &package) {
  SeenData seen;
  size_t numIdle = 0;
  capnp::List<TileImage>::Reader tiles = in.getTiles();
  for (unsigned number = 0; number < tiles.size(); ++number) {
    TileImage::Reader tile = tiles[number];
    std::vector<tile::Segment> segments = readAll(tile.getSegments(), seen);
    if (!tile.getIsIdle()) {
      package.tiles.push_back(
          {static_cast<int>(tile.getPhysicalTile()), tile.getEntryPoint(),
           std::move(segments),
           readNumbers<std::vector<uint32_t>>(tile.getCallSteps()),
           tile.getStatusAddress()});
      continue;
    }
    if (numIdle++ == 0)
      package.idleImage = segments;
    require(segments == package.idleImage, "its idle tiles differ");
    require(tiles.size() == kNumTiles && tile.getPhysicalTile() == number,
            "it does not list all tiles in order");
  }
}

static tile::EntryPoint fromWire(Entry::Reader in) {
  return {fromWire(in.getName()),
          readNumbers<std::vector<unsigned>>(in.getArguments()),
          readNumbers<std::vector<unsigned>>(in.getResults())};
}

static HostPage fromWire(Page::Reader in) {
  return {in.getIndex(), in.getSize()};
}

static tile::HostSlice fromWire(HostSlice::Reader in) {
  return {in.getPage(), in.getPageOffset(), in.getFileOffset(), in.getSize()};
}

static tile::FilePart fromWire(FilePart::Reader in) {
  return {
      readEnum<tile::FilePart::Kind>(in.getKind(), FilePart::Kind::FAULT_FLAGS),
      in.getIndex(), in.getOffset(), in.getSize()};
}

static tile::HostCall fromWire(HostCall::Reader in) {
  using Ends = std::vector<uint32_t>;
  return {
      fromWire(in.getName()),
      readEnum<tile::HostCall::Kind>(in.getKind(), HostCall::Kind::READ_STATUS),
      in.getNumber(),
      in.getPhases(),
      {readAll(in.getInputParts()), readAll(in.getInputs()),
       readNumbers<Ends>(in.getInputBatchEnds())},
      {readAll(in.getOutputParts()), readAll(in.getOutputs()),
       readNumbers<Ends>(in.getOutputBatchEnds())}};
}

static tile::HostExchange fromWire(HostExchange::Reader in) {
  return {in.getStartupMark(),
          in.getCommandPage(),
          in.getCommandOffset(),
          readAll(in.getPages()),
          readNumbers<std::vector<uint32_t>>(in.getAttachOrder()),
          readAll(in.getCalls())};
}

static ipu::AmpFlags fromWire(AmpFlags::Reader in) {
  return {readNumbers<std::vector<int>>(in.getF16()),
          readNumbers<std::vector<int>>(in.getF8()),
          readNumbers<std::vector<int>>(in.getF32())};
}

static tile::Slice fromWire(Slice::Reader in) {
  return {static_cast<int>(in.getTile()), in.getTileAddress(),
          in.getFileOffset(), in.getSize()};
}

static tile::LinearIndex fromWire(LinearIndex::Reader in) {
  return {in.getOffset(), readNumbers<Index>(in.getCoefficients())};
}

static tile::ViewStep fromWire(ViewStep::Reader in) {
  if (in.isLinear())
    return {tile::ViewStep::Kind::Linear, readNumbers<Shape>(in.getShape()),
            readAll(in.getLinear())};
  return {tile::ViewStep::Kind::Reshape, readNumbers<Shape>(in.getShape()), {}};
}

static tile::Partition fromWire(Partition::Reader in) {
  return {readNumbers<std::vector<int64_t>>(in.getExtents()),
          readNumbers<std::vector<int>>(in.getTiles()), in.getPad()};
}

static tile::Layout fromWire(Layout::Reader in) {
  tile::Layout layout;
  llvm::append_range(layout.dims, readAll(in.getDims()));
  layout.order = {
      readEnum<StorageOrder::Kind>(in.getOrder(), Layout::Order::WEIGHT),
      in.getGrain(), in.getTransposed()};
  layout.zeroPadding = in.getZeroPadding();
  layout.first = in.getFirst();
  layout.replicas = readNumbers<std::vector<int>>(in.getReplicas());
  layout.spread = in.getSpread();
  return layout;
}

static NumberKind readNumberKind(StringRef name) {
  std::optional<NumberKind> kind = symbolizeNumberKind(name);
  require(kind.has_value(), "unknown kind of number '" + name + "'");
  return *kind;
}

static std::vector<uint8_t> joinParts(capnp::List<capnp::Data>::Reader parts) {
  std::vector<uint8_t> data;
  for (capnp::Data::Reader part : parts)
    data.insert(data.end(), part.begin(), part.end());
  return data;
}

static tile::Binding fromWire(Binding::Reader in) {
  tile::Binding binding;
  binding.name = fromWire(in.hasHostName() ? in.getHostName() : in.getName());
  if (in.getPosition() >= 0)
    binding.position = in.getPosition();
  binding.hostType = readType(in.getHostDtype());
  if (in.hasNumberKind())
    binding.numberKind = readNumberKind(fromWire(in.getNumberKind()));
  binding.view = require(getCheckedView(readNumbers<Shape>(in.getHostShape()),
                                        readAll(in.getView())));
  binding.deviceType = readType(in.getDtype());
  binding.fp8Scale = in.getFp8Scale();
  binding.layout = fromWire(in.getLayout());
  binding.members = in.getMembers();
  if (in.getIndexBound() >= 0)
    binding.indexBound = in.getIndexBound();
  binding.mustBeFinite = in.getMustBeFinite();
  binding.isRoundedByModel = in.getIsRoundedByModel();
  binding.fanIn = in.getFanIn();
  binding.data = joinParts(in.getData());
  binding.slices = readAll(in.getSlices());
  return binding;
}

static tile::ScalarStep fromWire(ScalarStep::Reader in) {
  return {fromWire(in.getOp()), readType(in.getDtype()),
          readNumbers<SmallVector<uint32_t, 3>>(in.getOperands()),
          in.getNumber()};
}

static tile::ElementBody fromWire(ElementBody::Reader in) {
  return {readNumbers<Shape>(in.getExtents()), readAll(in.getInitial()),
          readAll(in.getSteps()),
          readNumbers<SmallVector<uint32_t, 1>>(in.getResults())};
}

static tile::RecipeStep fromWire(RecipeStep::Reader in) {
  tile::RecipeStep step;
  step.kind =
      readEnum<tile::RecipeStep::Kind>(in.getKind(), RecipeStep::Kind::PROVIDE);
  step.type = readType(in.getDtype());
  step.shape = readNumbers<Shape>(in.getShape());
  step.operands = readNumbers<SmallVector<uint32_t, 2>>(in.getOperands());
  step.text = fromWire(in.getText());
  if (in.getPosition() >= 0)
    step.position = in.getPosition();
  if (in.hasNumberKind())
    step.numberKind = readNumberKind(fromWire(in.getNumberKind()));
  if (in.getIndexBound() >= 0)
    step.indexBound = in.getIndexBound();
  step.data = joinParts(in.getData());
  step.iota = Strides::of(fromWire(in.getIota()),
                          readNumbers<Shape>(in.getIotaExtents()));
  step.view = require(getCheckedView(readNumbers<Shape>(in.getViewSource()),
                                     readAll(in.getView())));
  step.body = fromWire(in.getBody());
  return step;
}

static tile::BatchPasses fromWire(BatchPasses::Reader in) {
  return {in.getWhole(), in.getPart(),
          readNumbers<std::vector<int32_t>>(in.getArguments()),
          readNumbers<std::vector<int32_t>>(in.getResults())};
}

static tile::StepInfo fromWire(StepInfo::Reader in) {
  return {fromWire(in.getOp()), fromWire(in.getLocation()),
          fromWire(in.getFault()), readAll(in.getTensors()),
          readNumbers<std::vector<int64_t>>(in.getGrids())};
}

static tile::RoutineInfo fromWire(RoutineInfo::Reader in) {
  return {fromWire(in.getSymbol()), fromWire(in.getLabel())};
}

static tile::PhaseInfo fromWire(PhaseInfo::Reader in) {
  return {fromWire(in.getName()), in.getStep()};
}

static tile::BufferExtent fromWire(BufferExtent::Reader in) {
  return {static_cast<int>(in.getFirstTile()),
          static_cast<int>(in.getNumTiles()), in.getAddress(), in.getSize()};
}

static tile::BufferInfo fromWire(BufferInfo::Reader in) {
  return {fromWire(in.getName()),   fromWire(in.getLocation()),
          fromWire(in.getLayout()), in.getFirstStep(),
          in.getLastStep(),         readAll(in.getExtents())};
}

static tile::DebugInfo fromWire(DebugInfo::Reader in) {
  return {readAll(in.getSteps()), readAll(in.getPhases()),
          readAll(in.getBuffers()), readAll(in.getGrids()),
          readAll(in.getRoutines())};
}

static Package fromWire(Application::Reader in) {
  Package package{.inputs = readAll(in.getInputs()),
                  .outputs = readAll(in.getOutputs()),
                  .weights = readAll(in.getWeights()),
                  .debug = fromWire(in.getDebug()),
                  .recipe = readAll(in.getRecipe()),
                  .passes = fromWire(in.getPasses()),
                  .entries = readAll(in.getEntries()),
                  .state = readAll(in.getState()),
                  .hostExchange = fromWire(in.getHostExchange())};
  readTiles(in, package);
  if (in.hasAmpFlags())
    package.ampFlags = fromWire(in.getAmpFlags());
  return package;
}

} // namespace tile::wire

/// The first that was released. No loader takes it, so it has a target of its
/// own and its version in the place of the schema's.
constexpr uint32_t kFirstVersion = 1001;
constexpr llvm::StringLiteral kFirstTarget = "ipu21-sim";
/// The format has no magic number, but starts with a small count of segments.
constexpr uint32_t kMostSegments = 512;

/// Ours, or 0 if the package has none.
static uint32_t getVersion(wire::Application::Reader root) {
  return root.getSchemaVersion() == wire::kSchemaVersion
             ? root.getFormatVersion()
             : root.getSchemaVersion();
}

static llvm::Expected<Package> parse(MutableArrayRef<uint64_t> words,
                                     size_t fileBytes, uint32_t version) {
  kj::ArrayPtr<const capnp::word> file(
      reinterpret_cast<const capnp::word *>(words.data()), words.size());
  if (words.empty() || static_cast<uint32_t>(words[0]) >= kMostSegments)
    return makeError("not a package");
  size_t expectedBytes = capnp::expectedSizeInWordsFromPrefix(file) * 8;
  if (fileBytes < expectedBytes)
    return makeError("the package is truncated: it has {0} bytes and needs at "
                     "least {1}",
                     fileBytes, expectedBytes);
  require(fileBytes == expectedBytes, "bytes follow its end");

  capnp::ReaderOptions options;
  options.traversalLimitInWords = 4 * words.size();
  capnp::FlatArrayMessageReader message(file, options);
  auto root = message.getRoot<wire::Application>();
  std::string target = fromWire(root.getTarget());
  if (target == wire::kTarget && root.getFormatVersion() == 0)
    return makeError(
        "the package comes from another compiler, and does not say "
        "how its tensors lie on the tiles; run it with its own "
        "loader, or compile its model with tile-compile");
  StringRef wanted = version == kFirstVersion ? kFirstTarget : wire::kTarget;
  if (target != wanted || getVersion(root) != version)
    return makeError("the package has target '{0}' and version {1}; only "
                     "target '{2}' and version {3} can be read",
                     target, getVersion(root), wanted, version);
  uint64_t stored = root.getChecksum();
  require(wire::renewChecksum(message, words) == stored,
          "its checksum is wrong");
  return wire::fromWire(root);
}

std::optional<uint32_t> tile::getPackageVersion(StringRef bytes) {
  // The root lies within these bytes, even after the longest segment table.
  std::array<uint64_t, 512> head = {};
  llvm::copy(bytes.take_front(sizeof(head)),
             reinterpret_cast<char *>(head.data()));
  uint64_t numSegments = llvm::support::endian::read32le(head.data()) + 1ULL;
  if (numSegments > kMostSegments)
    return std::nullopt;
  size_t tableWords = numSegments / 2 + 1;
  kj::ArrayPtr<const capnp::word> start(
      reinterpret_cast<const capnp::word *>(head.data()) + tableWords,
      head.size() - tableWords);
  try {
    capnp::SegmentArrayMessageReader message({&start, 1});
    uint32_t version = getVersion(message.getRoot<wire::Application>());
    return version < kFirstVersion ? std::nullopt : std::optional(version);
  } catch (const kj::Exception &) {
    return std::nullopt;
  }
}

llvm::Expected<Package> tile::readPackageFields(StringRef bytes,
                                                uint32_t version) {
  std::vector<uint64_t> words(llvm::divideCeil(bytes.size(), 8));
  llvm::copy(bytes, reinterpret_cast<char *>(words.data()));
  try {
    return parse(words, bytes.size(), version);
  } catch (const kj::Exception &exception) {
    return makeError("the package is corrupt: {0}",
                     exception.getDescription().cStr());
  } catch (const std::runtime_error &exception) {
    return makeError("the package is corrupt: {0}", exception.what());
  }
}

llvm::Expected<Package> tile::readPackage(StringRef bytes) {
  if (isArchive(bytes))
    return makeError("this is an archive, and not one package; if it is a "
                     "pipeline, unzip it to get its cards'");
  if (auto version = getPackageVersion(bytes);
      version >= kFirstVersion && version < kPackageVersion)
    return makeError("the package has the earlier version {0}; read it with "
                     "readUpgradedPackageFile, of tile/Upgrade/Upgrade.h",
                     *version);
  llvm::Expected<Package> package = readPackageFields(bytes, kPackageVersion);
  if (!package)
    return package;
  if (llvm::Error error = package->verify())
    return error;
  return package;
}

llvm::Expected<Package> tile::readPackageFile(StringRef path) {
  return parseFile(path, readPackage);
}
