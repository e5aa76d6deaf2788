//===- CompileRequest.cpp - Takes compile options to the worker -----------===//
//
// Both ends are one build, so structs travel as their bytes. What a pointer in
// them leads to follows, unless it is null.
//
//===----------------------------------------------------------------------===//

#include "Channel.h"
#include "Wrap.h"

using namespace tile;
using namespace tile::capi;

namespace {
class Sender {
public:
  explicit Sender(Channel &channel) : channel(channel) {}

  template <typename T>
  void array(const T *const &first, size_t count) {
    if (first)
      channel.send({reinterpret_cast<const char *>(first), count * sizeof(T)});
  }
  void text(const char *const &text) { array(text, unwrap(text).size()); }
  void elements(const TileTensor &tensor) {
    array(static_cast<const char *>(tensor.data),
          llvm::cantFail(unwrap(tensor)).bytes.size());
  }

private:
  Channel &channel;
};

/// Replaces each of the sender's pointers. All lie in `storage`, as its copies.
class Receiver {
public:
  Receiver(Channel &channel, std::deque<std::string> &storage)
      : channel(channel), storage(storage) {}

  template <typename T>
  void array(const T *const &first, size_t /*count*/ = 0) {
    if (first)
      const_cast<const T *&>(first) = reinterpret_cast<const T *>(
          storage.emplace_back(channel.receive()).c_str());
  }
  void text(const char *const &text) { array(text); }
  void elements(const TileTensor &tensor) { array(tensor.data); }

private:
  Channel &channel;
  std::deque<std::string> &storage;
};
} // namespace

template <typename End>
static void transfer(End end, const TileCompileOptions *const &root) {
  auto transferTexts = [&](const char *const *const &texts, size_t count) {
    end.array(texts, count);
    for (const char *const &text : ArrayRef(texts, count))
      end.text(text);
  };
  end.array(root, 1);
  const TileCompileOptions &options = *root;
  for (const char *const *text :
       {&options.sourceName, &options.entry, &options.parameters,
        &options.sampleWeights, &options.plan, &options.savePlan,
        &options.ampFlags})
    end.text(*text);
  transferTexts(options.samples, options.numSamples);
  transferTexts(options.grids, options.numGrids);
  end.array(options.constants, options.numConstants);
  for (const TileConstant &constant :
       ArrayRef(options.constants, options.numConstants)) {
    end.text(constant.key);
    end.array(constant.value.shape, constant.value.rank);
    end.elements(constant.value);
  }
}

void capi::sendOptions(Channel &channel, const TileCompileOptions &options) {
  transfer(Sender(channel), &options);
}

TileCompileOptions capi::receiveOptions(Channel &channel,
                                        std::deque<std::string> &storage) {
  TileCompileOptions placeholder{};
  const TileCompileOptions *options = &placeholder;
  transfer(Receiver(channel, storage), options);
  return *options;
}
