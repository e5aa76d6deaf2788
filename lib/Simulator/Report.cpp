//===- Report.cpp - Where a call's simulated cycles went ------------------===//

#include "tile/Simulator/Report.h"

#include "tile/Simulator/HostTime.h"
#include "tile/Support/Json.h"

#include "llvm/Support/FormatVariadic.h"

using namespace tile;

constexpr int kReportVersion = 1;

static double estimateSeconds(const Report &report) {
  return estimateCallSeconds(report.cycles + report.hostCycles,
                             report.hostSteps, report.hostBytes);
}

Json Report::toJson() const {
  Json::array_t phaseList, kernelList;
  for (const PhaseCycles &phase : phases)
    phaseList.push_back({{"name", phase.name},
                         {"horizon", phase.horizon},
                         {"executions", phase.executions},
                         {"busiest", phase.busiest},
                         {"work_before", phase.workBefore}});
  for (const KernelCycles &kernel : kernels)
    kernelList.push_back({{"name", kernel.name},
                          {"calls", kernel.calls},
                          {"longest", kernel.longest},
                          {"cycles", kernel.cycles}});
  return {{"version", kReportVersion},
          {"cycles", cycles},
          {"exchange_cycles", exchangeCycles},
          {"phase_overhead_cycles", phaseOverheadCycles},
          {"supervisor_cycles", supervisorCycles},
          {"patch_cycles", patchCycles},
          {"unmeasured_cycles", unmeasuredCycles},
          {"host_steps", hostSteps},
          {"host_bytes", hostBytes},
          {"host_cycles", hostCycles},
          {"estimated_call_seconds", estimateSeconds(*this)},
          {"phases", std::move(phaseList)},
          {"kernels", std::move(kernelList)},
          {"memory_bytes", memoryBytes},
          {"code_bytes", codeBytes},
          {"exchange_bytes", exchangeBytes},
          {"parameter_bytes", parameterBytes},
          {"repeat_patch_words", repeatPatchWords},
          {"row_sharing_patch_words", rowSharingPatchWords},
          {"one_time_patch_words", oneTimePatchWords},
          {"saturated_values", saturatedValues}};
}

void Report::printSummary(llvm::raw_ostream &os) const {
  int64_t executions = 0;
  for (const PhaseCycles &phase : phases)
    executions += phase.executions;
  std::vector<std::pair<std::string, int64_t>> parts = {
      {llvm::formatv("exchange, {0} phase{1}", executions,
                     executions == 1 ? "" : "s"),
       exchangeCycles},
      {"entering and leaving phases", phaseOverheadCycles},
      {"supervisor instructions", supervisorCycles},
      {"patching rows", patchCycles}};
  for (const KernelCycles &kernel : kernels)
    parts.emplace_back(kernel.name, kernel.cycles);
  llvm::sort(parts, [](auto &left, auto &right) {
    return std::tie(right.second, left.first) <
           std::tie(left.second, right.first);
  });

  auto printLine = [&](llvm::StringRef name, int64_t part) {
    os << llvm::formatv("  {0,-30}{1,13:N}{2,8:P1}\n", name, part,
                        double(part) / std::max<int64_t>(cycles, 1));
  };
  os << "Where the simulated cycles go:\n";
  for (const auto &[name, part] : parts)
    if (part > 0)
      printLine(name, part);
  printLine("total", cycles);
  if (unmeasuredCycles > 0)
    printLine("of which unmeasured", unmeasuredCycles);
  if (hostSteps > 0)
    os << llvm::formatv(
        "The host moves {0:N} bytes in {1:N} steps. With that, a "
        "call on a card is estimated at {2:F2} ms.\n",
        hostBytes, hostSteps, 1e3 * estimateSeconds(*this));
}
