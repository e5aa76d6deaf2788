//===- Service.cpp - The ranks that serve the root ------------------------===//

#include "Service.h"

#include "Observe/Census.h"
#include "tile/Support/Error.h"

#include <map>

using namespace tile;
using namespace tile::universe;

/// Whether the other ranks are waiting for requests.
static bool isLeading = false;

/// Keeps each request with its answer.
static std::mutex conversation;

static llvm::Error createShare(const CompiledLaw &law, const Geometry &geometry,
                               const Grain &grain,
                               std::unique_ptr<Share> &share,
                               std::unique_ptr<Runner> &runner) {
  if (llvm::Error error =
          Share::create(law, geometry, grain, grain.ranks > 1 ? getRank() : 0)
              .moveInto(share))
    return error;
  runner = std::make_unique<Runner>(*share);
  return runner->allocate();
}

/// Answers what is asked of a share on any rank.
static Message answer(Share &share, Runner &runner, Request request,
                      Message arguments) {
  Message result;
  switch (request) {
  case Request::Read: {
    auto key = arguments.take<FieldKey>();
    auto first = arguments.take<int64_t>();
    std::string bytes(arguments.take<size_t>(), 0);
    share.read(key, first, {bytes.data(), bytes.size()});
    return Message(std::move(bytes));
  }
  case Request::Write: {
    auto key = arguments.take<FieldKey>();
    auto first = arguments.take<int64_t>();
    StringRef bytes = arguments.takeText();
    share.write(key, first, {bytes.data(), bytes.size()});
    return result;
  }
  case Request::SetBands: {
    std::vector<int32_t> bands;
    arguments.takeArray(bands);
    share.setBands(arguments.take<int32_t>(), bands);
    return result;
  }
  case Request::OpenCuts: {
    auto index = arguments.take<int64_t>();
    result.putError(
        share.cuts.openBefore(index, /*sweep=*/arguments.take<int64_t>()));
    return result.put(share.cuts.getNextIndex());
  }
  case Request::CloseCuts: {
    auto index = arguments.take<int64_t>();
    share.closeCuts(index, /*depth=*/arguments.take<int64_t>());
    return result;
  }
  case Request::TakeCensus:
    return result.put(
        Census::takeOfShare(share, /*twists=*/arguments.take<bool>()));
  case Request::TakeTallies:
    return result.putArray<uint64_t>(runner.takeTallies());
  default:
    llvm_unreachable("this request has no answer");
  }
}

//===----------------------------------------------------------------------===//
// The other ranks
//===----------------------------------------------------------------------===//

namespace {

/// Holds shares for the root, and does what it asks with them.
class Server {
public:
  void serve() {
    while (true) {
      Message header = receive(0), arguments = receive(0);
      auto request = header.take<Request>();
      auto number = header.take<int64_t>();
      if (request == Request::Dismiss)
        return;
      Held &state = states[number];
      if (request == Request::Create)
        send(0, Message().putError(create(state, arguments)));
      else if (request == Request::Destroy)
        states.erase(number);
      else if (request == Request::RunSweep || request == Request::RunList)
        // The root has any error already.
        llvm::consumeError(run(*state.runner, request, arguments));
      else
        send(0, answer(*state.share, *state.runner, request,
                       std::move(arguments)));
    }
  }

private:
  struct Held {
    std::optional<CompiledLaw> law;
    std::unique_ptr<Share> share;
    std::unique_ptr<Runner> runner;
  };

  llvm::Error create(Held &state, Message &arguments) {
    auto grain = arguments.take<Grain>();
    LawRecipe recipe;
    recipe.settings = arguments.take<LawSettings>();
    recipe.name = arguments.takeText();
    recipe.text = arguments.takeText();
    if (llvm::Error error = CompiledLaw::compile(recipe).moveInto(state.law))
      return error;
    int level = recipe.settings.level;
    const Geometry &geometry =
        geometries.try_emplace(level, level).first->second;
    return createShare(*state.law, geometry, grain, state.share, state.runner);
  }

  static llvm::Error run(Runner &runner, Request request, Message &arguments) {
    auto orders = arguments.take<Orders>();
    if (request == Request::RunSweep) {
      auto generator = arguments.take<Pcg64>();
      return runner.runSweep(generator, orders, nullptr);
    }
    std::vector<uint32_t> attempts;
    arguments.takeArray(attempts);
    return runner.runList(attempts, orders, nullptr);
  }

  std::map<int, Geometry> geometries;
  std::map<int64_t, Held> states;
};

} // namespace

//===----------------------------------------------------------------------===//
// The root
//===----------------------------------------------------------------------===//

static void tell(int rank, Request request, int64_t number,
                 const Message &arguments) {
  send(rank, Message().put(request).put(number));
  send(rank, arguments);
}

llvm::Error universe::lead(function_ref<llvm::Error()> work) {
  if (getRankCount() == 1 || isLeading)
    return work();
  if (!isRoot()) {
    Server().serve();
    return llvm::Error::success();
  }
  isLeading = true;
  llvm::Error error = work();
  isLeading = false;
  for (int rank = 1; rank < getRankCount(); ++rank)
    tell(rank, Request::Dismiss, 0, {});
  return error;
}

int universe::getEngineRanks() { return isLeading ? getRankCount() : 1; }

llvm::Expected<std::unique_ptr<Shares>>
Shares::create(const CompiledLaw &law, const Geometry &geometry) {
  auto shares = std::make_unique<Shares>();
  Grain grain = Grain::choose(geometry.sizes, law.interface, shares->ranks);
  llvm::Error error =
      createShare(law, geometry, grain, shares->own, shares->runner);
  if (shares->ranks > 1) {
    static int64_t created = 0;
    shares->number = ++created;
    Message arguments;
    arguments.put(grain)
        .put(law.recipe.settings)
        .putText(law.recipe.name)
        .putText(law.recipe.text);
    std::lock_guard guard(conversation);
    shares->tellOthers(Request::Create, arguments);
    for (int rank = 1; rank < shares->ranks; ++rank)
      error = llvm::joinErrors(
          std::move(error),
          addContext(receive(rank).takeError(), "rank " + llvm::Twine(rank)));
  }
  if (error)
    return error;
  return shares;
}

Shares::~Shares() {
  if (ranks == 1)
    return;
  std::lock_guard guard(conversation);
  tellOthers(Request::Destroy, {});
}

void Shares::tellOthers(Request request, const Message &arguments) const {
  for (int rank = 1; rank < ranks; ++rank)
    tell(rank, request, number, arguments);
}

Message Shares::ask(int rank, Request request, const Message &arguments) {
  assert(rank > 0);
  std::lock_guard guard(conversation);
  tell(rank, request, number, arguments);
  return receive(rank);
}

std::vector<Message> Shares::askAll(Request request, const Message &arguments) {
  std::vector<Message> answers;
  llvm::cantFail(doTogether(
      request, [&] { return arguments; },
      [&] {
        answers.push_back(answer(*own, *runner, request, arguments));
        for (int rank = 1; rank < ranks; ++rank)
          answers.push_back(receive(rank));
        return llvm::Error::success();
      }));
  return answers;
}

llvm::Error Shares::doTogether(Request request,
                               function_ref<Message()> getArguments,
                               function_ref<llvm::Error()> work) {
  if (ranks == 1)
    return work();
  std::lock_guard guard(conversation);
  tellOthers(request, getArguments());
  return work();
}
