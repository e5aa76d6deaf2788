//===- Pipeline.cpp - The file of a model on several cards ----------------===//

#include "tile/Package/Pipeline.h"

#include "tile/Support/Archive.h"
#include "tile/Support/File.h"
#include "tile/Support/Json.h"

using namespace tile;
using nlohmann::ordered_json;

constexpr llvm::StringLiteral kManifest = "pipeline.json";
constexpr char kVersionKey[] = "tilestack_pipeline";
/// By Port::Kind.
constexpr llvm::StringLiteral kPortKinds[] = {"argument", "result", "link"};

std::string Port::str() const {
  return llvm::formatv("{0} {1}", kPortKinds[static_cast<int>(kind)], number);
}

llvm::Expected<Port> Port::parse(StringRef text) {
  auto [word, digits] = text.split(' ');
  const auto *kind = llvm::find(kPortKinds, word);
  unsigned number = 0;
  if (kind == std::end(kPortKinds) || digits.getAsInteger(10, number))
    return makeError("expected 'argument', 'result' or 'link' and a number, "
                     "not '{0}'",
                     text);
  return Port{static_cast<Kind>(kind - kPortKinds), number};
}

static std::string getMemberName(size_t card) {
  return llvm::formatv("card{0}.ipuexe", card);
}

static ordered_json toJson(ArrayRef<Port> ports) {
  ordered_json texts = ordered_json::array();
  for (const Port &port : ports)
    texts.push_back(port.str());
  return texts;
}

static std::string printManifest(ArrayRef<Wiring> wirings,
                                 ArrayRef<EntryPoint> entryPoints) {
  ordered_json cards = ordered_json::array(), entries = ordered_json::array();
  for (const Wiring &wiring : wirings)
    cards.push_back({{"arguments", toJson(wiring.arguments)},
                     {"results", toJson(wiring.results)}});
  for (const EntryPoint &entry : entryPoints)
    entries.push_back({{"name", entry.name},
                       {"arguments", entry.arguments},
                       {"results", entry.results}});
  ordered_json manifest = {
      {kVersionKey, kPipelineVersion}, {"cards", cards}, {"entries", entries}};
  return manifest.dump(2, ' ', false, ordered_json::error_handler_t::replace) +
         '\n';
}

void tile::writePipeline(const Pipeline &pipeline, llvm::raw_ostream &os) {
  writePipeline(llvm::to_vector(llvm::make_pointer_range(pipeline.packages)),
                pipeline.wirings, pipeline.entries, os);
}

void tile::writePipeline(ArrayRef<const Package *> packages,
                         ArrayRef<Wiring> wirings, ArrayRef<EntryPoint> entries,
                         llvm::raw_ostream &os) {
  if (packages.size() == 1)
    return writePackage(*packages.front(), os);
  ArchiveWriter archive(os);
  archive.add(kManifest, printManifest(wirings, entries));
  for (auto [card, package] : llvm::enumerate(packages)) {
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    writePackage(*package, stream);
    archive.add(getMemberName(card), bytes);
  }
  archive.finish();
}

static llvm::Error parsePorts(const Json &texts, std::vector<Port> &ports) {
  for (const std::string &text : texts.get<std::vector<std::string>>())
    if (llvm::Error error = Port::parse(text).moveInto(ports.emplace_back()))
      return error;
  return llvm::Error::success();
}

static llvm::Error decodeManifest(const Json &manifest, Pipeline &pipeline) {
  if (auto version = getRequired(manifest, kVersionKey).get<int64_t>();
      version != kPipelineVersion)
    return makeError("it has version {0}, and only version {1} can be read",
                     version, kPipelineVersion);
  const Json &cards = getRequired(manifest, "cards");
  if (!cards.is_array() || cards.size() < 2 || cards.size() > kMostCards)
    return makeError("expected from 2 to {0} cards", kMostCards);
  for (const Json &card : cards) {
    Wiring &wiring = pipeline.wirings.emplace_back();
    if (llvm::Error error =
            parsePorts(getRequired(card, "arguments"), wiring.arguments))
      return error;
    if (llvm::Error error =
            parsePorts(getRequired(card, "results"), wiring.results))
      return error;
  }
  for (const Json &entry : getList(getRequired(manifest, "entries")))
    pipeline.entries.push_back({getRequired(entry, "name"),
                                getRequired(entry, "arguments"),
                                getRequired(entry, "results")});
  return llvm::Error::success();
}

static llvm::Error parseManifest(StringRef text, Pipeline &pipeline) {
  return decodeJsonText(text, [&](const Json &manifest) {
    return decodeManifest(manifest, pipeline);
  });
}

llvm::Expected<Pipeline> tile::readPipeline(StringRef bytes,
                                            PackageReader read) {
  Pipeline pipeline;
  if (!isArchive(bytes)) {
    if (llvm::Error error =
            read(bytes).moveInto(pipeline.packages.emplace_back()))
      return error;
    return pipeline;
  }
  llvm::Expected<std::string> manifest = readArchiveMember(bytes, kManifest);
  if (!manifest)
    return addContext(manifest.takeError(), "not a pipeline of packages");
  if (llvm::Error error = parseManifest(*manifest, pipeline))
    return addContext(std::move(error), kManifest);
  for (size_t card = 0; card < pipeline.wirings.size(); ++card) {
    llvm::Expected<std::string> member =
        readArchiveMember(bytes, getMemberName(card));
    if (!member)
      return member.takeError();
    if (llvm::Error error =
            read(*member).moveInto(pipeline.packages.emplace_back()))
      return addContext(std::move(error), getMemberName(card));
  }
  return pipeline;
}

llvm::Expected<Pipeline> tile::readPipelineFile(StringRef path,
                                                PackageReader read) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  llvm::Expected<Pipeline> pipeline = readPipeline((*file)->getBuffer(), read);
  if (!pipeline)
    return addContext(pipeline.takeError(), path);
  return pipeline;
}
