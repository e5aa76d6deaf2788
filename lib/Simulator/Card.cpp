//===- Card.cpp - A simulated C600 that runs a package --------------------===//

#include "tile/Simulator/Card.h"

#include "Ledger.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace tile;
using namespace tile::sim;

std::vector<uint8_t> tile::makeBlankInput(const HostCall &call) {
  std::vector<uint8_t> file(call.input.getSize());
  for (const FilePart &part : call.input.parts)
    if (part.kind == FilePart::Kind::Number)
      llvm::support::endian::write32le(&file[part.offset], call.number);
  return file;
}

class Card::Impl final : public Computation {
public:
  Impl(const Package &package, std::unique_ptr<Device> loaded)
      : package(package), device(std::move(loaded)),
        ledger(std::make_unique<Ledger>(package, *device)) {}

  Expected<std::vector<uint8_t>> call(const HostCall &call, InputFile &input,
                                      const CallOptions &callOptions);

  const Package &package;
  std::unique_ptr<Device> device;
  std::unique_ptr<Ledger> ledger;

private:
  int64_t getCycle() const override { return ledger->getCycle(); }
  void endStretch() override { ledger->addStretch(); }
  void endHostPhase(int64_t bytes) override { ledger->addHostPhase(bytes); }
  void endRelay(const Phase &phase) override { ledger->addRelay(phase); }
  Error runPhase(uint32_t number, ArrayRef<RowCall> calls) override;
  Error exchange(uint32_t number, ArrayRef<RowCall> calls);

  /// Those of the call that is under way.
  const CallOptions *options = nullptr;
  /// Decoded when they first run.
  std::vector<std::unique_ptr<Phase>> phases;
};

Error Card::Impl::exchange(uint32_t number, ArrayRef<RowCall> calls) {
  phases.resize(std::max<size_t>(phases.size(), number + 1));
  // It is of no more use unless it binds, so it is put back only then.
  std::unique_ptr<Phase> phase = std::move(phases[number]);
  if (!phase || !phase->isDecodedFrom(calls))
    if (Error error = Phase::decode(calls).moveInto(phase))
      return error;
  if (Error error = phase->bind(calls))
    return error;
  phases[number] = std::move(phase);
  if (!options->timingOnly)
    phases[number]->run(device->getSram());
  return ledger->addPhase(number, *phases[number], options->trace);
}

Error Card::Impl::runPhase(uint32_t number, ArrayRef<RowCall> calls) {
  if (Error error = exchange(number, calls))
    return addContext(std::move(error),
                      llvm::formatv("phase {0} \"{1}\"", number,
                                    ledger->getPhaseName(number)));
  if (options->onPhase)
    options->onPhase();
  return Error::success();
}

Expected<std::vector<uint8_t>>
Card::Impl::call(const HostCall &call, InputFile &input,
                 const CallOptions &callOptions) {
  if (input.getBytes().size() != call.input.getSize())
    return makeError("the input file of '{0}' must have {1} bytes, not {2}",
                     call.name, call.input.getSize(), input.getBytes().size());
  options = &callOptions;
  if (Error error = device->beginCall(call, *options, *this))
    return error;
  if (options->longestCalls && options->rehearsal) {
    options->longestCalls->resize(options->rehearsal->kernels.size());
    for (auto [kernel, recorded] :
         llvm::zip_equal(options->rehearsal->kernels, *options->longestCalls))
      device->getRunners()[kernel.longestTile].record(kernel.longestOrdinal,
                                                      recorded);
  }
  return device->finishCall(call, input, *this);
}

//===----------------------------------------------------------------------===//
// Card
//===----------------------------------------------------------------------===//

Card::Card(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Card::Card(Card &&) noexcept = default;
Card::~Card() = default;

Expected<Card> Card::load(const Package &package) {
  Expected<std::unique_ptr<Device>> device = Device::load(package);
  if (!device)
    return device.takeError();
  return Card(std::make_unique<Impl>(package, std::move(*device)));
}

Expected<std::vector<uint8_t>>
Card::call(const HostCall &call, InputFile &input, const CallOptions &options) {
  return impl->call(call, input, options);
}

Expected<std::vector<uint8_t>> Card::call(const HostCall &call,
                                          ArrayRef<uint8_t> input,
                                          const CallOptions &options) {
  InputFile file(input);
  return impl->call(call, file, options);
}

void Card::clearReport() {
  impl->ledger = std::make_unique<Ledger>(impl->package, *impl->device);
  for (ProgramRunner &runner : impl->device->getRunners())
    runner.clearFigures();
}

Report Card::getReport() const { return impl->ledger->getReport(); }

ArrayRef<uint8_t> Card::inspect(const Slice &slice) const {
  return {impl->device->getSram().at(slice.physicalTile, slice.address),
          slice.size};
}

void Card::dumpMemory(llvm::raw_ostream &os) const {
  for (const TileImage &image : impl->package.tiles)
    os << llvm::toStringRef(
        inspect({image.physicalTile, kSramBegin, 0, kSramBytes}));
}
