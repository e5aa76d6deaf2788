//===- Messages.cpp - Ranks and their messages, on MPI --------------------===//

#include "Messages.h"

#include "Threads.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

#include <chrono>
#include <thread>

// MPI's C++ bindings were withdrawn from the standard.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

using namespace tile;
using namespace tile::universe;
using namespace std::chrono_literals;

/// MPI counts in 32 bits. A message ends with its first shorter piece.
constexpr size_t pieceBytes = 1 << 30;

namespace {

struct Team {
  MPI_Comm communicator = MPI_COMM_NULL;
  int rank = 0, count = 1, onMachine = 1;
};

} // namespace

static Team team;

/// MPI_Init would start a daemon for a process that has no launcher.
static bool isOneOfSeveral() {
  return llvm::any_of(
      std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}, [](StringRef name) {
        return llvm::sys::Process::GetEnv(name).value_or("1") != "1";
      });
}

/// Returns the lowest rank of the world that has the same task.
static int findFirstPeer(StringRef task) {
  llvm::SmallString<256> text;
  if (llvm::sys::fs::current_path(text))
    text.clear();
  text += task;
  uint64_t hash = llvm::xxh3_64bits(text);
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::vector<uint64_t> hashes(size);
  MPI_Allgather(&hash, 1, MPI_UINT64_T, hashes.data(), 1, MPI_UINT64_T,
                MPI_COMM_WORLD);
  return llvm::find(hashes, hash) - hashes.begin();
}

RankSession::RankSession(StringRef task) {
  if (!isOneOfSeveral())
    return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_split(MPI_COMM_WORLD, findFirstPeer(task), 0, &team.communicator);
  MPI_Comm_rank(team.communicator, &team.rank);
  MPI_Comm_size(team.communicator, &team.count);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(team.communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                      &machine);
  MPI_Comm_size(machine, &team.onMachine);
  MPI_Comm_free(&machine);
}

RankSession::~RankSession() {
  if (team.communicator == MPI_COMM_NULL)
    return;
  MPI_Comm_free(&team.communicator);
  MPI_Finalize();
  team = {};
}

void universe::divideCores() {
  llvm::ThreadPoolStrategy &strategy = llvm::parallel::strategy;
  // The launcher may have bound the rank to fewer cores still.
  if (strategy.ThreadsRequested == 0 && team.onMachine > 1)
    strategy.ThreadsRequested = std::min<unsigned>(
        strategy.compute_thread_count(),
        llvm::divideCeil(std::thread::hardware_concurrency(), team.onMachine));
}

int universe::getRank() { return Alone::isActive() ? 0 : team.rank; }

int universe::getRankCount() { return Alone::isActive() ? 1 : team.count; }

int universe::getRanksOnMachine() {
  return Alone::isActive() ? 1 : team.onMachine;
}

Message &Message::putError(llvm::Error error) {
  put(static_cast<bool>(error));
  return putText(llvm::toString(std::move(error)));
}

llvm::Error Message::takeError() {
  bool hasFailed = take<bool>();
  StringRef text = takeText();
  return hasFailed ? llvm::createStringError(text) : llvm::Error::success();
}

/// MPI's blocking calls spin, and would take a core from those who work. This
/// sleeps for a small share of the time that it has waited.
static void pollUntil(function_ref<bool()> isDone) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point start = Clock::now(); !isDone();) {
    Clock::duration waited = Clock::now() - start;
    if (waited > 100us)
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, 2ms));
  }
}

static MPI_Status probe(int rank) {
  MPI_Status status;
  pollUntil([&] {
    int isWaiting = 0;
    MPI_Iprobe(rank, 0, team.communicator, &isWaiting, &status);
    return isWaiting;
  });
  return status;
}

void universe::send(int rank, const Message &message) {
  StringRef rest = message.getBytes(), piece;
  do {
    piece = rest.take_front(pieceBytes);
    rest = rest.drop_front(piece.size());
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(piece.data(), piece.size(), MPI_BYTE, rank, 0, team.communicator,
              &request);
    pollUntil([&] {
      int isSent = 0;
      MPI_Request_get_status(request, &isSent, MPI_STATUS_IGNORE);
      return isSent;
    });
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } while (piece.size() == pieceBytes);
}

Message universe::receive(int rank) {
  std::string bytes;
  int size = 0;
  do {
    MPI_Status status = probe(rank);
    MPI_Get_count(&status, MPI_BYTE, &size);
    bytes.resize(bytes.size() + size);
    MPI_Recv(bytes.data() + bytes.size() - size, size, MPI_BYTE, rank, 0,
             team.communicator, MPI_STATUS_IGNORE);
  } while (size == pieceBytes);
  return Message(std::move(bytes));
}

int universe::awaitSender() { return probe(MPI_ANY_SOURCE).MPI_SOURCE; }

/// Each rank that has the message passes it on, so their number doubles.
void universe::broadcast(Message &message) {
  int rank = getRank();
  if (rank > 0)
    message = receive(rank - llvm::bit_floor<unsigned>(rank));
  for (int step = 1; rank + step < getRankCount(); step *= 2)
    if (step > rank)
      send(rank + step, message);
}

llvm::Error universe::broadcast(llvm::Error error) {
  Message message;
  broadcast(message.putError(std::move(error)));
  return message.takeError();
}

std::vector<Message> universe::gather(Message own) {
  std::vector<Message> all;
  if (!isRoot()) {
    send(0, own);
    return all;
  }
  all.push_back(std::move(own));
  for (int rank = 1; rank < getRankCount(); ++rank)
    all.push_back(receive(rank));
  return all;
}

std::vector<Message> universe::gatherOnAll(Message own) {
  Message joined;
  for (const Message &message : gather(std::move(own)))
    joined.putText(message.getBytes());
  broadcast(joined);
  std::vector<Message> all;
  while (!joined.isExhausted())
    all.emplace_back(joined.takeText().str());
  return all;
}

llvm::Error universe::agree(llvm::Error own) {
  for (Message &message : gatherOnAll(Message().putError(std::move(own))))
    if (llvm::Error error = message.takeError())
      return error;
  return llvm::Error::success();
}
