//===- Progress.cpp - A progress bar for terminals ------------------------===//

#include "tile/Support/Progress.h"

#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cmath>

using namespace tile;

constexpr int barWidth = 20;
constexpr std::chrono::milliseconds redrawInterval(250);
constexpr llvm::StringLiteral clearLine = "\r\x1b[K";

static std::string formatRate(double rate) {
  for (const char *prefix : {"", "k", "M"}) {
    if (rate < 1000)
      return llvm::formatv("{0:f1}{1}", rate, prefix);
    rate /= 1000;
  }
  return llvm::formatv("{0:f1}G", rate);
}

static std::string formatDuration(double seconds) {
  auto whole = static_cast<int64_t>(std::ceil(seconds));
  if (whole < 60)
    return llvm::formatv("{0} s", whole);
  if (whole < 3600)
    return llvm::formatv("{0} min {1} s", whole / 60, whole % 60);
  return llvm::formatv("{0} h {1} min", whole / 3600, whole / 60 % 60);
}

ProgressBar::ProgressBar(StringRef label, uint64_t total, StringRef unit,
                         llvm::raw_ostream &stream)
    : label(label), unit(unit), total(total), stream(stream),
      isTerminal(stream.is_displayed()) {}

ProgressBar::~ProgressBar() {
  if (lastDrawn != started)
    (stream << clearLine).flush();
}

void ProgressBar::advance(uint64_t amount) {
  if (!isTerminal)
    return;
  std::lock_guard lock(mutex);
  completed += amount;
  Clock::time_point now = Clock::now();
  if (now - lastDrawn < redrawInterval)
    return;
  lastDrawn = now;
  std::chrono::duration<double> elapsed = now - started;
  (stream << clearLine << render(completed, elapsed.count())).flush();
}

std::string ProgressBar::render(uint64_t done, double seconds) const {
  double share = done < total ? static_cast<double>(done) / total : 1;
  std::string bar(static_cast<size_t>(share * barWidth), '#');
  bar.resize(barWidth, '-');
  std::string line = llvm::formatv("{0} [{1}] {2,3}%", label, bar,
                                   static_cast<int>(100 * share));
  if (done > 0 && seconds > 0)
    line += llvm::formatv("  {0} {1}/s  {2} left", formatRate(done / seconds),
                          unit, formatDuration(seconds / share - seconds));
  return line;
}
