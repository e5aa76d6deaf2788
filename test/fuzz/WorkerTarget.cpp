//===- WorkerTarget.cpp - The messages to the C library's worker ----------===//
//
// Both ends are one build and share a private socket pair, so the receiver
// trusts the bytes. What varies is the caller's options, and where a process
// dies.
//
//===----------------------------------------------------------------------===//

#include "Fuzz.h"

#include "CAPI/Channel.h"

#include "llvm/ADT/StringExtras.h"

#include <sys/socket.h>

using namespace tile;
using namespace tile::capi;
using namespace tile::fuzz;

using Options = TileCompileOptions;

constexpr std::pair<StringRef, const char *Options::*> kTexts[] = {
    {"source", &Options::sourceName},
    {"entry", &Options::entry},
    {"parameters", &Options::parameters},
    {"weights", &Options::sampleWeights},
    {"plan", &Options::plan},
    {"save", &Options::savePlan},
    {"flags", &Options::ampFlags}};

/// All that the options point to.
static std::vector<std::optional<std::string>> flatten(const Options &options) {
  std::vector<std::optional<std::string>> parts;
  auto add = [&](const char *text) {
    parts.push_back(text ? std::optional<std::string>(text) : std::nullopt);
  };
  for (auto member : llvm::make_second_range(kTexts))
    add(options.*member);
  llvm::for_each(ArrayRef(options.samples, options.numSamples), add);
  llvm::for_each(ArrayRef(options.grids, options.numGrids), add);
  for (auto [key, value] : ArrayRef(options.constants, options.numConstants)) {
    add(key);
    parts.emplace_back(std::in_place, static_cast<const char *>(value.data),
                       value.shape[0]);
  }
  return parts;
}

static std::array<int, 2> makeSocketPair() {
  std::array<int, 2> ends;
  require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0,
          "cannot make a socket pair");
  return ends;
}

/// Sends the options, loses the last `lost` bytes, and receives them.
static void checkArrival(const Options &options, size_t lost) {
  std::array<int, 2> out = makeSocketPair(), in = makeSocketPair();
  Channel tap(out[1]), receiver(in[1]);
  {
    Channel sender(out[0]), relay(in[0]);
    sendOptions(sender, options);
    std::string bytes(1 << 16, '\0');
    size_t size = recv(out[1], bytes.data(), bytes.size(), 0);
    send(in[0], bytes.data(), size - std::min(lost, size), 0);
  }
  try {
    std::deque<std::string> storage;
    require(flatten(receiveOptions(receiver, storage)) == flatten(options) &&
                lost == 0,
            "other options arrived than were sent");
  } catch (const ChannelClosed &) {
    require(lost > 0, "a whole request did not arrive");
  }
}

llvm::Error fuzz::fuzzWorkerRequest(StringRef input) {
  // Nobody reads while the request is sent, so it must fit the socket.
  constexpr size_t kMostLines = 16, kMostBytes = 4096;

  if (input.count('\n') > kMostLines || input.size() > kMostBytes)
    return skip();
  Options options{};
  size_t lost = 0;
  std::deque<std::string> texts;
  std::deque<int64_t> extents;
  std::vector<const char *> samples, grids;
  std::vector<TileConstant> constants;
  for (StringRef line : llvm::split(input, '\n')) {
    auto [key, value] = line.split(' ');
    const char *text =
        line.contains(' ') ? texts.emplace_back(value).c_str() : nullptr;
    for (auto [name, member] : kTexts)
      if (key == name)
        options.*member = text;
    if (key == "sample" || key == "grid")
      (key == "grid" ? grids : samples).push_back(text);
    else if (key == "constant" && text)
      constants.push_back(
          {text, {TileI8, 1, &extents.emplace_back(value.size()), text}});
    else if (key == "lose")
      llvm::to_integer(value, lost);
  }
  options.samples = samples.data();
  options.numSamples = samples.size();
  options.grids = grids.data();
  options.numGrids = grids.size();
  options.constants = constants.data();
  options.numConstants = constants.size();
  checkArrival(options, lost);
  return llvm::Error::success();
}
