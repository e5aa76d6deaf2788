//===- LoadedPipeline.cpp - A model on one or more cards ------------------===//

#include "tile/Runtime/LoadedPipeline.h"

#include "TensorList.h"

#include "tile/Runtime/ProgramState.h"
#include "tile/Support/Error.h"
#include "tile/Support/Json.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace tile;

llvm::Error LoadedPipeline::blame(size_t card, llvm::Error error) const {
  return wirings.empty()
             ? std::move(error)
             : addContext(std::move(error), "card " + llvm::Twine(card));
}

void LoadedPipeline::write(llvm::raw_ostream &os) const {
  writePipeline(
      llvm::map_to_vector(cards,
                          [](const auto &card) { return &card->getPackage(); }),
      wirings, entries, os);
}

llvm::Error LoadedPipeline::selectEntry(StringRef name) {
  llvm::Expected<unsigned> number = findEntry(entries, name);
  if (!number)
    return number.takeError();
  for (const Stage &stage : routes[*number].stages)
    llvm::cantFail(cards[stage.card]->selectEntry(name));
  hasResults &= std::exchange(entry, *number) == *number;
  return llvm::Error::success();
}

std::vector<const TensorInfo *> LoadedPipeline::getOtherParameters() const {
  return findOtherParameters(signatures, entry);
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

llvm::Expected<HostTensor> LoadedPipeline::setInput(const TensorInfo &info,
                                                    const HostTensor &tensor) {
  HostTensor typed;
  for (const Use &use : uses.at(&info))
    if (llvm::Error error =
            cards[use.card]->setInput(*use.info, tensor).moveInto(typed))
      return error;
  return typed;
}

llvm::Error LoadedPipeline::callCard(const Stage &stage, CallOptions options,
                                     bool keepsTrace,
                                     std::map<unsigned, HostTensor> &links) {
  LoadedProgram &card = *cards[stage.card];
  CardCall call{wirings.empty() ? std::nullopt : std::optional(stage.card),
                &card.getPackage()};
  call.entry = card.getEntry();
  if (!entries.empty())
    call.entryName = entries[entry].name;
  if (keepsTrace)
    options.trace = &call.trace;
  if (!options.timingOnly)
    for (auto [link, info] : stage.reads)
      if (llvm::Error error = card.setInput(*info, links.at(link)).takeError())
        return error;
  if (llvm::Error error = card.call(options).moveInto(call.report))
    return error;
  if (!options.timingOnly)
    for (auto [link, result] : stage.gives)
      if (llvm::Error error = card.getResult(result).moveInto(links[link]))
        return error;
  lastCalls.push_back(std::move(call));
  return llvm::Error::success();
}

llvm::Expected<Report> LoadedPipeline::call(const CallOptions &options,
                                            bool keepsTraces) {
  hasResults = false;
  lastCalls.clear();
  // Some cards' state would otherwise be a call ahead of the others'.
  llvm::scope_exit loseState([&] {
    if (!options.timingOnly && !lastCalls.empty())
      for (auto &card : cards)
        card->getState().lose();
  });
  std::map<unsigned, HostTensor> links;
  for (const Stage &stage : routes[entry].stages)
    if (llvm::Error error = callCard(stage, options, keepsTraces, links))
      return blame(stage.card, std::move(error));
  loseState.release();
  hasResults = !options.timingOnly;
  return addUp(lastCalls);
}

llvm::Expected<HostTensor> LoadedPipeline::getResult(size_t result) const {
  // One card may also have taken its results from a loader's files.
  if (!hasResults && !wirings.empty())
    return makeError("no call has computed the results");
  auto [card, number] = routes[entry].results[result];
  return cards[card]->getResult(number);
}

llvm::Expected<HostTensor> LoadedPipeline::getState(size_t number) {
  auto [card, own] = stateHomes[number];
  return cards[card]->getState().get(own);
}

llvm::Error LoadedPipeline::setState(size_t number, const HostTensor &tensor) {
  auto [card, own] = stateHomes[number];
  return cards[card]->getState().set(own, tensor);
}

void LoadedPipeline::resetState() {
  for (auto &card : cards)
    card->getState().reset();
}

//===----------------------------------------------------------------------===//
// Reports
//===----------------------------------------------------------------------===//

std::vector<std::string> LoadedPipeline::getWarnings() const {
  std::vector<std::string> warnings;
  for (const CardCall &call : lastCalls)
    for (StringRef text :
         cards[call.card.value_or(0)]->getWarnings(call.report))
      warnings.push_back(call.label(text));
  return warnings;
}

Json LoadedPipeline::toJson(const Report &total) const {
  if (wirings.empty())
    return cards.front()->toJson(total);
  Json all = total.toJson();
  Json::array_t parts;
  int64_t saturated = 0;
  for (const CardCall &call : lastCalls) {
    Json part = cards[*call.card]->toJson(call.report);
    part["card"] = *call.card;
    saturated += part["host_saturated_values"].get<int64_t>();
    parts.push_back(std::move(part));
  }
  all["cards"] = std::move(parts);
  all["host_saturated_values"] = saturated;
  all["warnings"] = getWarnings();
  if (!entries.empty())
    all["entry"] = entries[entry].name;
  return all;
}

void LoadedPipeline::printSummary(const Report &total,
                                  llvm::raw_ostream &os) const {
  for (const CardCall &call : lastCalls)
    if (call.card)
      os << llvm::formatv("Card {0}: {1:N} simulated cycles; the host moves "
                          "{2:N} bytes in {3:N} steps\n",
                          *call.card, call.report.cycles, call.report.hostBytes,
                          call.report.hostSteps);
  total.printSummary(os);
}

bool LoadedPipeline::usesFp8() const {
  return llvm::any_of(cards, [](auto &card) { return card->usesFp8(); });
}

void LoadedPipeline::describe(llvm::raw_ostream &os) const {
  if (wirings.empty())
    return cards.front()->describe(os);
  describeSignatures(entries, signatures, states, os);
  os << "cards: " << cards.size() << '\n';
  auto join = [](ArrayRef<Port> ports) {
    return ports.empty()
               ? "nothing"
               : llvm::join(llvm::map_to_vector(ports, std::mem_fn(&Port::str)),
                            ", ");
  };
  for (auto [number, card, wiring] : llvm::enumerate(cards, wirings)) {
    os << llvm::formatv("\ncard {0} takes {1}, and gives {2}\n", number,
                        join(wiring.arguments), join(wiring.results));
    std::string text;
    llvm::raw_string_ostream stream(text);
    card->describe(stream);
    for (StringRef line : llvm::split(StringRef(text).rtrim(), '\n'))
      os << "  " << line << '\n';
  }
}
