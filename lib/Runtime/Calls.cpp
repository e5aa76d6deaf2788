//===- Calls.cpp - Calls a program several times --------------------------===//

#include "tile/Runtime/Calls.h"

#include "tile/Support/Error.h"
#include "tile/Support/Progress.h"

using namespace tile;

/// A Repeat runs its phases once for each member of its parameters.
static int64_t estimatePhases(const Package &package) {
  int64_t iterations = 1;
  for (const Binding &binding : package.weights)
    iterations = std::max(iterations, binding.members);
  return package.passes.getCount() * iterations * package.debug.phases.size();
}

llvm::Expected<CallOutcome> tile::callRepeatedly(LoadedPipeline &program,
                                                 unsigned count,
                                                 CallOptions options,
                                                 bool keepsTraces) {
  int64_t phases = 0;
  for (const auto &card : program.getCards())
    phases += estimatePhases(card->getPackage());
  ProgressBar progress("Simulating", count * phases, "phases");
  auto advance = [&] { progress.advance(); };
  options.onPhase = advance;
  size_t numResults = options.timingOnly ? 0 : program.getResults().size();
  CallOutcome outcome;
  for (unsigned number = 1; number <= count; ++number) {
    if (llvm::Error error =
            program.call(options, keepsTraces).moveInto(outcome.report))
      return error;
    options.longestCalls = nullptr;
    for (size_t i = 0; i < numResults; ++i) {
      llvm::Expected<HostTensor> result = program.getResult(i);
      if (!result)
        return result.takeError();
      if (number == 1)
        outcome.results.push_back(std::move(*result));
      else if (!program.getStates().empty())
        outcome.results[i] = std::move(*result);
      else if (result->bytes != outcome.results[i].bytes)
        return makeError("result {0} of call {1} differs from the first call's",
                         i, number);
    }
  }
  return outcome;
}
