//===- Service.h - The ranks that serve the root ----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_SERVICE_H
#define TILE_LIB_UNIVERSE_ENGINE_SERVICE_H

#include "Engine.h"
#include "Runner.h"

namespace tile::universe {

/// What the root can ask of a share; Service.cpp has their arguments.
enum class Request : uint8_t {
  Create,
  Destroy,
  Dismiss,
  Read,
  Write,
  SetBands,
  OpenCuts,
  CloseCuts,
  TakeCensus,
  TakeTallies,
  RunSweep,
  RunList
};

/// The root's hold on the shares of one state. Any thread may use it.
class Shares {
public:
  static llvm::Expected<std::unique_ptr<Shares>>
  create(const CompiledLaw &law, const Geometry &geometry);
  ~Shares();

  /// Returns the answer of another rank, or of each and the root.
  Message ask(int rank, Request request, const Message &arguments);
  std::vector<Message> askAll(Request request, const Message &arguments = {});

  /// Has the other ranks do what the root does in `work`.
  llvm::Error doTogether(Request request, function_ref<Message()> getArguments,
                         function_ref<llvm::Error()> work);

  const int ranks = getEngineRanks();
  std::unique_ptr<Share> own;
  std::unique_ptr<Runner> runner;

private:
  void tellOthers(Request request, const Message &arguments) const;

  /// Tells the other ranks which state is meant.
  int64_t number = 0;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_SERVICE_H
