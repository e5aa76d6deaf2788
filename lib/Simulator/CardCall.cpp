//===- CardCall.cpp - One card's part in a call ---------------------------===//

#include "tile/Simulator/CardCall.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace tile;

std::string CardCall::label(StringRef text) const {
  return card ? llvm::formatv("card {0}: {1}", *card, text).str() : text.str();
}

Report tile::addUp(ArrayRef<CardCall> calls) {
  if (calls.size() == 1 && !calls.front().card)
    return calls.front().report;
  Report total;
  std::map<std::string, KernelCycles> kernels;
  for (const CardCall &call : calls) {
    const Report &part = call.report;
    for (auto sum :
         {&Report::cycles, &Report::exchangeCycles,
          &Report::phaseOverheadCycles, &Report::supervisorCycles,
          &Report::patchCycles, &Report::unmeasuredCycles, &Report::hostSteps,
          &Report::hostBytes, &Report::hostCycles, &Report::parameterBytes,
          &Report::repeatPatchWords, &Report::rowSharingPatchWords,
          &Report::oneTimePatchWords, &Report::saturatedValues})
      total.*sum += part.*sum;
    for (auto most :
         {&Report::memoryBytes, &Report::codeBytes, &Report::exchangeBytes})
      total.*most = std::max(total.*most, part.*most);
    total.assumesTrips |= part.assumesTrips;
    for (const PhaseCycles &phase : part.phases)
      total.phases.emplace_back(phase).name = call.label(phase.name);
    for (const KernelCycles &kernel : part.kernels) {
      KernelCycles &all = kernels[kernel.name];
      all = {kernel.name, all.calls + kernel.calls,
             std::max(all.longest, kernel.longest), all.cycles + kernel.cycles};
    }
  }
  llvm::append_range(total.kernels, llvm::make_second_range(kernels));
  return total;
}
