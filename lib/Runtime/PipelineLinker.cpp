//===- PipelineLinker.cpp - Joins the cards of a pipeline -----------------===//

#include "tile/Runtime/LoadedPipeline.h"

#include "TensorList.h"

#include "tile/Runtime/ProgramState.h"
#include "tile/Support/Error.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"

using namespace tile;

class LoadedPipeline::Linker {
public:
  explicit Linker(LoadedPipeline &pipeline) : pipeline(pipeline) {}

  llvm::Error link();

private:
  /// An argument is known by its position in the model, and a constant by its
  /// name.
  using Key = std::pair<std::optional<unsigned>, std::string>;
  static Key getKey(std::optional<unsigned> position, StringRef name) {
    return {position, position ? "" : name.str()};
  }

  llvm::Error addCard(size_t card);
  llvm::Error addStage(size_t card, size_t entry, const EntryPoint *own);
  /// What an input or a result of a card's entry point is in the model.
  llvm::Expected<Port> getPort(size_t card, const TensorInfo &info,
                               const EntryPoint *own, bool isResult);
  /// Checks that the wiring of a card that was added has no port to spare.
  llvm::Error checkWiring(size_t card) const;
  llvm::Error checkForGaps() const;
  /// Checks that the caller of an entry point sees what one of its stages does.
  llvm::Error checkIsListed(Port port, size_t entry) const;
  void addInput(size_t card, const TensorInfo &info,
                std::optional<unsigned> position);
  llvm::Error makeSignatures();

  LoadedPipeline &pipeline;
  EntrySignature whole;
  std::map<Key, SmallVector<Use, 1>> uses;
  /// These two are by entry point and number.
  std::map<std::pair<size_t, unsigned>, const TensorInfo *> links;
  std::map<std::pair<size_t, unsigned>, Home> results;
  /// The elements of the wirings that a package has a tensor for.
  llvm::DenseSet<const Port *> joined;
};

llvm::Expected<Port> LoadedPipeline::Linker::getPort(size_t card,
                                                     const TensorInfo &info,
                                                     const EntryPoint *own,
                                                     bool isResult) {
  Port port{isResult ? Port::Kind::Result : Port::Kind::Argument,
            *info.position};
  if (own)
    port.number = (isResult ? own->results : own->arguments)[port.number];
  if (pipeline.wirings.empty())
    return port;
  const Wiring &wiring = pipeline.wirings[card];
  ArrayRef<Port> ports = isResult ? wiring.results : wiring.arguments;
  if (port.number >= ports.size() ||
      !llvm::is_contained({port.kind, Port::Kind::Link},
                          ports[port.number].kind))
    return makeError("its {0} is joined to nothing that suits it", port.str());
  joined.insert(&ports[port.number]);
  return ports[port.number];
}

llvm::Error LoadedPipeline::Linker::checkWiring(size_t card) const {
  const Wiring &wiring = pipeline.wirings[card];
  for (const Port &port :
       llvm::concat<const Port>(wiring.arguments, wiring.results))
    if (!joined.contains(&port))
      return makeError("its package has no tensor for {0}", port.str());
  std::set<Port> seen;
  for (const Port &port : wiring.arguments)
    if (!seen.insert(port).second)
      return makeError("it takes {0} twice", port.str());
  return llvm::Error::success();
}

/// Each value that a stage gives must be taken, and the model's positions must
/// count from 0.
llvm::Error LoadedPipeline::Linker::checkForGaps() const {
  for (const Route &route : pipeline.routes) {
    std::set<unsigned> taken;
    for (const Stage &stage : route.stages)
      for (unsigned link : llvm::make_first_range(stage.reads))
        taken.insert(link);
    for (const Stage &stage : route.stages)
      for (unsigned link : llvm::make_first_range(stage.gives))
        if (!taken.contains(link))
          return makeError("card {0} gives link {1}, which no later card takes",
                           stage.card, link);
  }
  std::set<Port> ports;
  for (const Wiring &wiring : pipeline.wirings) {
    ports.insert(wiring.arguments.begin(), wiring.arguments.end());
    ports.insert(wiring.results.begin(), wiring.results.end());
  }
  for (Port port : ports) {
    Port before{port.kind, port.number - 1};
    if (port.kind != Port::Kind::Link && port.number > 0 &&
        !ports.contains(before))
      return makeError("the model has {0}, but no card {1} {2}", port.str(),
                       port.kind == Port::Kind::Result ? "gives" : "takes",
                       before.str());
  }
  return llvm::Error::success();
}

llvm::Error LoadedPipeline::Linker::checkIsListed(Port port,
                                                  size_t entry) const {
  if (pipeline.entries.empty() || port.kind == Port::Kind::Link)
    return llvm::Error::success();
  const EntryPoint &listing = pipeline.entries[entry];
  if (llvm::is_contained(port.kind == Port::Kind::Result ? listing.results
                                                         : listing.arguments,
                         port.number))
    return llvm::Error::success();
  return makeError("it has {0} in entry point '{1}', which does not list that",
                   port.str(), listing.name);
}

void LoadedPipeline::Linker::addInput(size_t card, const TensorInfo &info,
                                      std::optional<unsigned> position) {
  // A card's entry points list the tensors that they share again.
  SmallVector<Use, 1> &known = uses[getKey(position, info.name)];
  if (!known.empty() && known.back().card == card)
    return;
  known.push_back({card, &info});
  whole.inputs.emplace_back(info).position = position;
}

llvm::Error LoadedPipeline::Linker::addStage(size_t card, size_t entry,
                                             const EntryPoint *own) {
  const LoadedProgram &program = *pipeline.cards[card];
  Stage &stage = pipeline.routes[entry].stages.emplace_back(Stage{card});
  for (const TensorInfo &info : program.getInputs()) {
    if (!info.position) {
      addInput(card, info, std::nullopt);
      continue;
    }
    llvm::Expected<Port> port = getPort(card, info, own, /*isResult=*/false);
    if (!port)
      return port.takeError();
    if (llvm::Error error = checkIsListed(*port, entry))
      return error;
    if (port->kind == Port::Kind::Argument) {
      addInput(card, info, port->number);
      continue;
    }
    const TensorInfo *source = links[{entry, port->number}];
    if (!source || source->type != info.type || source->shape != info.shape)
      return makeError("no earlier card gives {0} as {1}", port->str(),
                       describeTensor(info.type, info.shape));
    stage.reads.emplace_back(port->number, &info);
  }
  for (auto [number, info] : llvm::enumerate(program.getResults())) {
    if (!info.position)
      return makeError("its result '{0}' has no position", info.name);
    llvm::Expected<Port> port = getPort(card, info, own, /*isResult=*/true);
    if (!port)
      return port.takeError();
    if (llvm::Error error = checkIsListed(*port, entry))
      return error;
    bool isLink = port->kind == Port::Kind::Link;
    if (isLink
            ? !links.try_emplace({entry, port->number}, &info).second
            : !results.try_emplace({entry, port->number}, card, number).second)
      return makeError("{0} is given twice", port->str());
    if (isLink) {
      stage.gives.emplace_back(port->number, number);
      continue;
    }
    TensorInfo &result = whole.results.emplace_back(info);
    result.position = port->number;
    if (!pipeline.wirings.empty())
      result.name = "result" + std::to_string(port->number);
  }
  return llvm::Error::success();
}

llvm::Error LoadedPipeline::Linker::addCard(size_t card) {
  LoadedProgram &program = *pipeline.cards[card];
  for (auto [number, info] : llvm::enumerate(program.getState().getTensors())) {
    pipeline.states.push_back(info);
    pipeline.stateHomes.emplace_back(card, number);
  }
  ArrayRef<EntryPoint> own = program.getPackage().entries;
  if (own.empty())
    return pipeline.entries.empty() ? addStage(card, 0, nullptr)
                                    : makeError("it has no entry points");
  for (const EntryPoint &entry : own) {
    auto same =
        std::ranges::find(pipeline.entries, entry.name, &EntryPoint::name);
    if (same == pipeline.entries.end())
      return makeError("the model has no entry point '{0}'", entry.name);
    llvm::cantFail(program.selectEntry(entry.name));
    if (llvm::Error error =
            addStage(card, same - pipeline.entries.begin(), &entry))
      return error;
  }
  return llvm::Error::success();
}

llvm::Error LoadedPipeline::Linker::makeSignatures() {
  if (llvm::Error error = mergeSignatures(std::move(whole), pipeline.entries)
                              .moveInto(pipeline.signatures))
    return error;
  for (auto [number, signature] : llvm::enumerate(pipeline.signatures)) {
    const EntryPoint *entry =
        pipeline.entries.empty() ? nullptr : &pipeline.entries[number];
    for (const TensorInfo &info : signature.inputs)
      pipeline.uses[&info] =
          uses[getKey(entry && info.position
                          ? std::optional(entry->arguments[*info.position])
                          : info.position,
                      info.name)];
    for (const TensorInfo &info : signature.results) {
      unsigned position =
          entry ? entry->results[*info.position] : *info.position;
      auto home = results.find({number, position});
      if (home == results.end())
        return makeError("result {0} is of another entry point", position);
      pipeline.routes[number].results.push_back(home->second);
    }
  }
  return llvm::Error::success();
}

llvm::Error LoadedPipeline::Linker::link() {
  llvm::StringSet<> names;
  for (const EntryPoint &entry : pipeline.entries)
    if (!names.insert(entry.name).second)
      return makeError("two entry points are named '{0}'", entry.name);
  pipeline.routes.resize(std::max<size_t>(pipeline.entries.size(), 1));
  for (size_t card = 0; card < pipeline.cards.size(); ++card)
    if (llvm::Error error = addCard(card))
      return pipeline.blame(card, std::move(error));
  for (size_t card = 0; card < pipeline.wirings.size(); ++card)
    if (llvm::Error error = checkWiring(card))
      return pipeline.blame(card, std::move(error));
  if (llvm::Error error = checkForGaps())
    return error;
  if (llvm::Error error = makeSignatures())
    return error;
  return pipeline.entries.empty()
             ? llvm::Error::success()
             : pipeline.selectEntry(pipeline.entries.front().name);
}

llvm::Expected<std::unique_ptr<LoadedPipeline>>
LoadedPipeline::load(Pipeline pipeline) {
  assert(pipeline.wirings.size() == pipeline.packages.size() ||
         (pipeline.wirings.empty() && pipeline.packages.size() == 1));
  std::unique_ptr<LoadedPipeline> loaded(new LoadedPipeline());
  loaded->wirings = std::move(pipeline.wirings);
  loaded->entries = loaded->wirings.empty() ? pipeline.packages.front().entries
                                            : pipeline.entries;
  for (auto [card, package] : llvm::enumerate(pipeline.packages))
    if (llvm::Error error = LoadedProgram::load(std::move(package))
                                .moveInto(loaded->cards.emplace_back()))
      return loaded->blame(card, std::move(error));
  if (llvm::Error error = Linker(*loaded).link())
    return error;
  return loaded;
}
