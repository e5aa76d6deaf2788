//===- Rationing.cpp - Gives up pairing where rows are too long -----------===//

#include "Rationing.h"

using namespace tile;
using namespace tile::scheduler;

llvm::BitVector scheduler::chooseUnpaired(const JobList &list,
                                          std::vector<int64_t> windows) {
  std::vector<const Job *> paired;
  for (const Job &job : list.jobs)
    if (job.paired)
      paired.push_back(&job);
  // Jobs of one length stay in streams, whose ordinary windows can merge.
  std::ranges::sort(paired, {},
                    [](const Job *job) { return std::pair(job->words, job); });

  llvm::BitVector unpaired(list.phase.transfers.size());
  for (const Job *job : paired) {
    ArrayRef<Receiver> receivers = list.getReceivers(*job);
    if (llvm::none_of(receivers, [&](const Receiver &receiver) {
          return windows[receiver.tile] > 0;
        }))
      continue;
    unpaired.set(job->transfer);
    for (const Receiver &receiver : receivers)
      --windows[receiver.tile];
  }
  return unpaired;
}
