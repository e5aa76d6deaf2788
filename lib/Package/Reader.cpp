//===- Reader.cpp - Reads .ipuexe files -----------------------------------===//
//
// Cap'n Proto reports a malformed message by throwing, so this file does too,
// and readPackage turns both into errors.
//
//===----------------------------------------------------------------------===//

#include "Wire.h"
#include "tile/Package/Package.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Target/Limits.h"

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

template <typename List>
static auto readAll(List list) {
  std::vector<decltype(fromWire(list[0]))> values;
  values.reserve(list.size());
  for (auto element : list)
    values.push_back(fromWire(element));
  return values;
}

// These are in the namespace of their arguments so that readAll finds them.
namespace tile::wire {
using ::fromWire;

static tile::Segment fromWire(Segment::Reader in) {
  capnp::Data::Reader data = in.getData();
  return {readEnum<SegmentKind>(in.getKind(), Segment::Kind::ROWS),
          in.getAddress(),
          in.getMemorySize(),
          {data.begin(), data.end()}};
}

static tile::TileImage fromWire(TileImage::Reader in) {
  return {static_cast<int>(in.getPhysicalTile()), in.getEntryPoint(),
          readAll(in.getSegments()),
          readNumbers<std::vector<uint32_t>>(in.getCallSteps())};
}

static tile::KernelEntry fromWire(KernelEntry::Reader in) {
  return {in.getAddress(), require(Kernel::parse(fromWire(in.getKernel())))};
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

static tile::Binding fromWire(Binding::Reader in) {
  tile::Binding binding;
  binding.name = fromWire(in.getName());
  if (in.getPosition() >= 0)
    binding.position = in.getPosition();
  binding.hostType = readType(in.getHostDtype());
  binding.view = require(getCheckedView(readNumbers<Shape>(in.getHostShape()),
                                        readAll(in.getView())));
  binding.deviceType = readType(in.getDtype());
  binding.fp8Scale = in.getFp8Scale();
  binding.layout = fromWire(in.getLayout());
  binding.members = in.getMembers();
  if (in.getIndexBound() >= 0)
    binding.indexBound = in.getIndexBound();
  binding.fanIn = in.getFanIn();
  for (capnp::Data::Reader part : in.getData())
    binding.data.insert(binding.data.end(), part.begin(), part.end());
  binding.slices = readAll(in.getSlices());
  return binding;
}

static tile::StepInfo fromWire(StepInfo::Reader in) {
  return {fromWire(in.getOp()), fromWire(in.getLocation())};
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
          readAll(in.getBuffers()), readAll(in.getGrids())};
}

static Package fromWire(Application::Reader in) {
  return {readAll(in.getTiles()),   readAll(in.getKernels()),
          readAll(in.getInputs()),  readAll(in.getOutputs()),
          readAll(in.getWeights()), fromWire(in.getDebug())};
}

} // namespace tile::wire

static llvm::Expected<Package> parse(MutableArrayRef<uint64_t> words,
                                     size_t fileBytes) {
  kj::ArrayPtr<const capnp::word> file(
      reinterpret_cast<const capnp::word *>(words.data()), words.size());
  // The format has no magic number, but starts with a small count of segments.
  constexpr uint32_t kMostSegments = 512;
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
  if (target != wire::kTarget ||
      root.getSchemaVersion() != wire::kSchemaVersion)
    return makeError("the package has target '{0}' and version {1}; only "
                     "target '{2}' and version {3} can be read",
                     target, root.getSchemaVersion(), wire::kTarget,
                     wire::kSchemaVersion);
  uint64_t stored = root.getChecksum();
  require(wire::renewChecksum(message, words) == stored,
          "its checksum is wrong");
  return wire::fromWire(root);
}

llvm::Expected<Package> tile::readPackage(StringRef bytes) {
  std::vector<uint64_t> words(llvm::divideCeil(bytes.size(), 8));
  llvm::copy(bytes, reinterpret_cast<char *>(words.data()));
  try {
    llvm::Expected<Package> package = parse(words, bytes.size());
    if (!package)
      return package;
    if (llvm::Error error = package->verify())
      return error;
    return package;
  } catch (const kj::Exception &exception) {
    return makeError("the package is corrupt: {0}",
                     exception.getDescription().cStr());
  } catch (const std::runtime_error &exception) {
    return makeError("the package is corrupt: {0}", exception.what());
  }
}

llvm::Expected<Package> tile::readPackageFile(StringRef path) {
  return parseFile(path, readPackage);
}
