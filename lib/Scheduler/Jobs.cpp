//===- Jobs.cpp - Transfers, cut into what a message can carry ------------===//

#include "Jobs.h"

#include "Hazards.h"
#include "tile/Scheduler/Schedule.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::scheduler;

/// Pairing a shorter transfer saves nothing, as a window has two controls.
constexpr uint32_t kMinPairedWords = 6;
/// From this length it pays to send an odd first or last word on its own.
constexpr uint32_t kMinPeeledWords = 128;

namespace {

/// Cuts transfers into jobs.
class JobBuilder {
public:
  JobBuilder(JobList &list, const JobOptions &options);

  void addTransfer(uint32_t index);

private:
  void addRounds(const Job &job, ArrayRef<Receiver> receivers);
  void addRound(Job job, ArrayRef<Receiver> receivers);
  void partitionByPairing(const Job &job, uint32_t head,
                          ArrayRef<Receiver> receivers);
  void addJob(Job job, uint32_t offset, uint32_t words,
              ArrayRef<Receiver> receivers);

  JobList &list;
  const JobOptions &options;
  std::vector<std::optional<AddressSequence>> bases;
  /// The words that each tile sends and receives.
  std::vector<int64_t> sent, received;
  /// Scratch space for one transfer.
  SmallVector<Receiver> listed, pairs, singles;
};

} // namespace

JobBuilder::JobBuilder(JobList &list, const JobOptions &options)
    : list(list), options(options), bases(getMovingBases(list.phase)),
      sent(kNumTiles), received(kNumTiles) {
  for (const Transfer &transfer : list.phase.transfers) {
    sent[transfer.source] += transfer.words;
    for (const Destination &destination : transfer.destinations)
      received[destination.tile] += transfer.words;
  }
  for (const std::optional<AddressSequence> &base : bases)
    list.hasM6.push_back(base.has_value());
}

void JobBuilder::addJob(Job job, uint32_t offset, uint32_t words,
                        ArrayRef<Receiver> receivers) {
  if (words == 0 || receivers.empty())
    return;
  job.offset = offset;
  job.words = words;
  job.firstReceiver = list.receivers.size();
  job.numReceivers = receivers.size();
  job.source += 4 * offset;
  for (Receiver receiver : receivers) {
    job.loopsBack |= receiver.tile == job.sender;
    receiver.address += 4 * offset;
    list.receivers.push_back(receiver);
  }
  list.jobs.push_back(job);
}

/// Sorts `receivers` into `pairs`, which can take paired items from word `head`
/// on, and `singles`.
void JobBuilder::partitionByPairing(const Job &job, uint32_t head,
                                    ArrayRef<Receiver> receivers) {
  pairs.clear();
  singles.clear();
  auto isAligned = [&](const Receiver &receiver) {
    return receiver.address % 8 == 4 * head;
  };
  while (!receivers.empty()) {
    bool isPair = receivers.size() > 1 &&
                  receivers[1].tile == getPartner(receivers[0].tile) &&
                  isAligned(receivers[0]) && isAligned(receivers[1]);
    llvm::append_range(isPair ? pairs : singles,
                       receivers.take_front(1 + isPair));
    receivers = receivers.drop_front(1 + isPair);
  }
  // A message must reach some tile besides its sender.
  if (singles.size() == 1 && singles[0].tile == job.sender) {
    singles.append(pairs.end() - std::min<size_t>(pairs.size(), 2),
                   pairs.end());
    pairs.pop_back_n(singles.size() - 1);
    std::ranges::sort(singles, {}, &Receiver::tile);
  }
}

/// Adds the jobs that take a transfer's words to distinct `receivers`.
void JobBuilder::addRound(Job job, ArrayRef<Receiver> receivers) {
  const Transfer &transfer = list.phase.transfers[job.transfer];
  uint32_t words = transfer.words, head = transfer.address.first % 8 / 4;
  uint32_t body = (words - head) / 2 * 2;
  auto keepsAlignment = [&](uint32_t address) {
    return address % 8 == 4 * head;
  };
  bool mayPair = options.pair &&
                 (options.unpaired.empty() || !options.unpaired[job.transfer]);
  if (!mayPair || receivers.size() < 2 ||
      words < (body == words ? kMinPairedWords : kMinPeeledWords) ||
      transfer.address.stride % 8 != 0 ||
      !llvm::all_of(transfer.address.irregular, keepsAlignment))
    return addJob(job, 0, words, receivers);

  partitionByPairing(job, head, receivers);
  // With singles the words are sent twice, which pays only if the pairs have
  // more to do than the sender's lanes would.
  int64_t laneCycles =
      sent[job.sender] + (sent[job.sender] + sent[getPartner(job.sender)]) / 2;
  if (!singles.empty() && llvm::none_of(pairs, [&](const Receiver &receiver) {
        return received[receiver.tile] > laneCycles;
      }))
    return addJob(job, 0, words, receivers);

  addJob(job, 0, words, singles);
  addJob(job, 0, head, pairs);
  addJob(job, head + body, words - head - body, pairs);
  job.paired = true;
  addJob(job, head, body, pairs);
}

/// A tile that is among `receivers` several times takes one copy in each round.
void JobBuilder::addRounds(const Job &job, ArrayRef<Receiver> receivers) {
  if (std::ranges::adjacent_find(receivers, {}, &Receiver::tile) ==
      receivers.end())
    return addRound(job, receivers);
  std::vector<SmallVector<Receiver, 1>> rounds;
  size_t copy = 0;
  for (auto [index, receiver] : llvm::enumerate(receivers)) {
    copy =
        index > 0 && receivers[index - 1].tile == receiver.tile ? copy + 1 : 0;
    rounds.resize(std::max(rounds.size(), copy + 1));
    rounds[copy].push_back(receiver);
  }
  for (ArrayRef<Receiver> round : rounds)
    addRound(job, round);
}

void JobBuilder::addTransfer(uint32_t index) {
  const Transfer &transfer = list.phase.transfers[index];
  const std::optional<AddressSequence> &base = bases[transfer.source];
  bool usesM6 = base && base->movesWith(transfer.address);
  Job job{.transfer = index,
          .source = transfer.address.first,
          .sender = int16_t(transfer.source),
          .usesM6 = usesM6,
          .isPatched = !usesM6 && transfer.address.moves(),
          .reads = getElements(transfer.address, transfer.words,
                               list.phase.iterations)};
  listed.clear();
  for (auto [number, destination] : llvm::enumerate(transfer.destinations))
    listed.push_back({destination.tile, destination.address, uint32_t(number)});
  std::ranges::sort(listed, {}, [](const Receiver &receiver) {
    return std::pair(receiver.tile, receiver.destination);
  });

  // A sender cannot store a message twice, nor into an element that the message
  // reads. It gets such words back from another destination.
  auto own =
      std::ranges::equal_range(listed, transfer.source, {}, &Receiver::tile);
  SmallVector<Receiver, 1> relayed;
  if (own.size() > 1 ||
      (own.size() == 1 &&
       job.reads & getElements(own.front().address, transfer.words))) {
    relayed.assign(own.begin(), own.end());
    listed.erase(own.begin(), own.end());
  }

  addRounds(job, listed);
  if (relayed.empty())
    return;

  // A tile's last copy is the one that no other overwrites.
  Receiver relay = std::ranges::min(listed, {}, [&](const Receiver &receiver) {
    return std::pair(receiver.tile ^ job.sender, ~receiver.destination);
  });
  Job back{.transfer = index,
           .source = relay.address,
           .sender = int16_t(relay.tile),
           .relay = int32_t(relay.destination),
           .reads = getElements(relay.address, transfer.words)};
  for (const Receiver &receiver : relayed)
    addJob(back, 0, transfer.words, receiver);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static std::vector<ElementMask> findContendedElements(const JobList &list) {
  std::vector<ElementMask> read(kNumTiles), stored(kNumTiles);
  for (const Job &job : list.jobs) {
    read[job.sender] |= job.reads;
    for (const Receiver &receiver : list.getReceivers(job))
      stored[receiver.tile] |= getElements(receiver.address, job.words);
  }
  for (int tile = 0; tile < kNumTiles; ++tile)
    read[tile] &= stored[tile];
  return read;
}

/// The jobs must still be in the order of their transfers.
static std::vector<Dependency> findDependencies(const JobList &list) {
  std::vector<std::vector<Access>> accesses(kNumTiles);
  for (auto [index, job] : llvm::enumerate(list.jobs)) {
    uint32_t owner = index;
    if (job.reads & list.contended[job.sender])
      for (int iteration = 0; iteration < list.getNumSources(job); ++iteration)
        accesses[job.sender].push_back(
            {list.getSource(job, iteration), job.words, owner, false});
    for (const Receiver &receiver : list.getReceivers(job))
      accesses[receiver.tile].push_back(
          {receiver.address, job.words, owner, true});
  }

  std::vector<Dependency> dependencies;
  auto add = [&](const Access &earlier, const Access &later) {
    dependencies.push_back({earlier.owner, later.owner,
                            !later.isWrite    ? Dependency::ReadAfterWrite
                            : earlier.isWrite ? Dependency::WriteAfterWrite
                                              : Dependency::WriteAfterRead});
  };
  HazardFinder finder;
  for (const std::vector<Access> &onTile : accesses)
    if (finder.hasHazards(onTile))
      HazardFinder::forEachHazard(onTile, add);
  llvm::sort(dependencies);
  dependencies.erase(llvm::unique(dependencies), dependencies.end());
  return dependencies;
}

JobList::JobList(const ExchangePhase &phase, const JobOptions &options)
    : phase(phase) {
  jobs.reserve(phase.transfers.size());
  JobBuilder builder(*this, options);
  for (uint32_t index = 0; index < phase.transfers.size(); ++index)
    builder.addTransfer(index);
  contended = findContendedElements(*this);
  dependencies = findDependencies(*this);
  for (const Dependency &dependency : llvm::reverse(dependencies)) {
    Job &later = jobs[dependency.later];
    later.isDependent = true;
    int32_t &tail = jobs[dependency.earlier].tail;
    tail =
        std::clamp(kLatency + later.getItems() + later.tail, tail, kMaxStart);
  }
}

void JobList::reorder(ArrayRef<uint32_t> order) {
  std::vector<Job> newJobs;
  std::vector<Receiver> newReceivers;
  std::vector<uint32_t> positions(order.size());
  newJobs.reserve(jobs.size());
  newReceivers.reserve(receivers.size());
  for (uint32_t index : order) {
    positions[index] = newJobs.size();
    newJobs.emplace_back(jobs[index]).firstReceiver = newReceivers.size();
    llvm::append_range(newReceivers, getReceivers(jobs[index]));
  }
  jobs = std::move(newJobs);
  receivers = std::move(newReceivers);
  for (Dependency &dependency : dependencies)
    dependency = {positions[dependency.earlier], positions[dependency.later],
                  dependency.kind};
  llvm::sort(dependencies);
}

uint32_t JobList::getSource(const Job &job, int iteration) const {
  const Transfer &transfer = phase.transfers[job.transfer];
  return 4 * job.offset + (job.relay < 0
                               ? transfer.address.at(iteration)
                               : transfer.destinations[job.relay].address);
}

int JobList::getNumSources(const Job &job) const {
  bool moves = phase.iterations > 1 && job.relay < 0 &&
               phase.transfers[job.transfer].address.moves();
  return moves ? phase.iterations : 1;
}
