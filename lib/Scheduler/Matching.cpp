//===- Matching.cpp - Keeping the busiest tiles busy, by matching ---------===//
//
// Channels and lanes are the two sides of a graph whose edges are streams, and
// the streams that run at any time are a matching. To finish when the busiest
// node could, a node that has used up its slack must stay matched. It does so
// through an alternating path, which interrupts other streams. This is Gonzalez
// and Sahni's method for preemptive open shops, made reluctant to interrupt.
//
//===----------------------------------------------------------------------===//

#include "Matching.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>
#include <map>
#include <queue>

using namespace tile;
using namespace tile::scheduler;

/// A stream is never cut into a part with fewer items than this, as each change
/// of sender loses a few cycles and adds words to two rows.
constexpr int64_t kQuantum = 32;
/// The edges that may be looked at: in one search, and in all for each stream.
constexpr size_t kMaxSearchSteps = 1024, kMaxStepsPerStream = 400;

namespace {

/// The next `items` of a stream.
struct Slice {
  uint32_t stream;
  int32_t items;
};

class Matcher {
public:
  explicit Matcher(std::vector<Slice> &slices) : slices(slices) {}

  void addStream(uint32_t stream, uint32_t channel, int lane, int64_t items,
                 int turn);
  /// Appends to `slices`. Returns false if it gave up.
  bool run();

private:
  static constexpr int kNone = -1;

  struct Edge {
    uint32_t stream;
    std::array<int, 2> ends;
    /// What is left, not counting the present run.
    int64_t items;
    /// Its place in its channel's rotation.
    int turn;
    /// When the present run began, and its slice.
    int64_t since = 0;
    size_t slice = 0;

    int getOther(int node) const { return ends[0] ^ ends[1] ^ node; }
  };

  struct Node {
    /// The unfinished ones, longest first.
    SmallVector<int> edges;
    /// What is left, not counting the present run.
    int64_t items = 0;
    int match = kNone;
    /// When it must next be looked at.
    int64_t alarm = kNone;
    /// The last search that reached it, and the edge that would take its mate.
    size_t search = 0;
    int via = kNone;
  };

  int getNode(int64_t key);
  int64_t getSlack(const Node &node) const {
    return deadline - node.items -
           (node.match == kNone ? now : edges[node.match].since);
  }
  bool mayInterrupt(const Edge &edge) const {
    return now - edge.since >= kQuantum &&
           edge.since + edge.items - now >= kQuantum;
  }
  void setAlarm(int node, int64_t time);
  void start(int edge);
  void stop(int edge);
  void matchDirectly(int node);
  void matchByPath(int root);
  void flipPath(int root, int node, int edge);
  void wake();

  std::vector<Slice> &slices;
  std::vector<Edge> edges;
  std::vector<Node> nodes;
  llvm::DenseMap<int64_t, int> nodeOfKey;
  using Alarm = std::pair<int64_t, int>;
  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> alarms;
  /// The nodes that became free, or ran out of slack, at `now`.
  std::vector<int> awake;
  std::deque<int> frontier;
  int64_t now = 0, deadline = 0;
  size_t numSearches = 0, numSteps = 0;
};

} // namespace

int Matcher::getNode(int64_t key) {
  auto [entry, isNew] = nodeOfKey.try_emplace(key, nodes.size());
  if (isNew)
    nodes.emplace_back();
  return entry->second;
}

void Matcher::addStream(uint32_t stream, uint32_t channel, int lane,
                        int64_t items, int turn) {
  Edge edge{stream, {getNode(channel), getNode(-1 - lane)}, items, turn};
  for (int end : edge.ends) {
    nodes[end].edges.push_back(edges.size());
    nodes[end].items += items;
    deadline = std::max(deadline, nodes[end].items);
  }
  edges.push_back(edge);
}

void Matcher::setAlarm(int node, int64_t time) {
  nodes[node].alarm = time;
  alarms.push({time, node});
}

void Matcher::start(int number) {
  Edge &edge = edges[number];
  edge.since = now;
  edge.slice = slices.size();
  slices.push_back({edge.stream, 0});
  for (int end : edge.ends) {
    nodes[end].match = number;
    nodes[end].alarm = kNone;
  }
  setAlarm(edge.ends[0], now + edge.items);
}

void Matcher::stop(int number) {
  Edge &edge = edges[number];
  int64_t items = now - edge.since;
  slices[edge.slice].items = items;
  edge.items -= items;
  for (int end : edge.ends) {
    Node &node = nodes[end];
    node.items -= items;
    node.match = node.alarm = kNone;
    if (edge.items == 0)
      node.edges.erase(llvm::find(node.edges, number));
  }
}

void Matcher::matchDirectly(int node) {
  for (int edge : nodes[node].edges) {
    ++numSteps;
    if (nodes[edges[edge].getOther(node)].match == kNone)
      return start(edge);
  }
}

/// Gives `edge` to `node`, whose mate goes to the node before it on the path,
/// and so on back to `root`.
void Matcher::flipPath(int root, int node, int edge) {
  while (node != root) {
    int previous = nodes[node].via;
    int mate = edges[nodes[node].match].getOther(node);
    stop(nodes[node].match);
    start(edge);
    node = edges[previous].getOther(mate);
    edge = previous;
  }
  start(edge);
}

/// Searches for a path to a free node, or to one that can better afford to
/// wait. Streams that have only just started may be swapped at no cost. Others
/// are interrupted only if `root` has no slack.
void Matcher::matchByPath(int root) {
  int64_t slack = getSlack(nodes[root]);
  size_t stepLimit = numSteps + kMaxSearchSteps;
  ++numSearches;
  frontier.assign(1, root);
  while (!frontier.empty() && numSteps < stepLimit) {
    int node = frontier.front();
    frontier.pop_front();
    int yielding = kNone;
    for (int edge : nodes[node].edges) {
      ++numSteps;
      int neighbour = edges[edge].getOther(node);
      if (nodes[neighbour].match == kNone)
        return flipPath(root, node, edge);
      const Edge &running = edges[nodes[neighbour].match];
      int rival = running.getOther(neighbour);
      bool isFresh = running.since == now;
      if (nodes[rival].search == numSearches ||
          !(isFresh || (slack <= 0 && mayInterrupt(running))))
        continue;
      nodes[rival].search = numSearches;
      nodes[rival].via = edge;
      frontier.insert(isFresh ? frontier.begin() : frontier.end(), rival);
      if (yielding == kNone ||
          getSlack(nodes[rival]) > getSlack(nodes[yielding]))
        yielding = rival;
    }
    if (slack <= 0 && yielding != kNone &&
        getSlack(nodes[yielding]) >= slack + 2 * kQuantum) {
      stop(nodes[yielding].match);
      awake.push_back(yielding);
      return flipPath(root, node, nodes[yielding].via);
    }
  }
}

/// Matches the nodes in `awake`, the most pressed first.
void Matcher::wake() {
  std::ranges::sort(awake, {}, [&](int node) {
    return std::pair(getSlack(nodes[node]), node);
  });
  auto isWaiting = [&](int node) {
    return nodes[node].match == kNone && nodes[node].items > 0;
  };
  for (int node : awake)
    if (isWaiting(node))
      matchDirectly(node);
  // A path may wake further nodes.
  for (size_t index = 0; index < awake.size(); ++index)
    if (isWaiting(awake[index]))
      matchByPath(awake[index]);
  for (int node : awake)
    if (isWaiting(node))
      setAlarm(node, now + std::max(getSlack(nodes[node]), kQuantum));
  awake.clear();
}

bool Matcher::run() {
  for (auto [number, node] : llvm::enumerate(nodes)) {
    std::ranges::sort(node.edges, {}, [&](int edge) {
      return std::tuple(-edges[edge].items / kQuantum, edges[edge].turn, edge);
    });
    awake.push_back(number);
  }
  if (deadline > INT32_MAX)
    return false;
  for (wake(); !alarms.empty(); wake()) {
    if (numSteps > kMaxStepsPerStream * edges.size() + kMaxSearchSteps)
      return false;
    for (now = alarms.top().first; !alarms.empty() && alarms.top().first == now;
         alarms.pop()) {
      int number = alarms.top().second;
      Node &node = nodes[number];
      if (node.alarm != now)
        continue;
      node.alarm = kNone;
      awake.push_back(number);
      if (node.match == kNone)
        continue;
      awake.push_back(edges[node.match].getOther(number));
      stop(node.match);
    }
  }
  return true;
}

/// Cuts the streams into slices and orders them, stage by stage.
static std::optional<std::vector<Slice>> planSlices(const JobList &list,
                                                    const ChannelList &layout) {
  std::vector<Slice> slices;
  std::map<int, Matcher> stages;
  for (auto [number, stream] : llvm::enumerate(layout.streams)) {
    int64_t items = 0;
    for (uint32_t job = stream.begin; job < stream.end; ++job)
      items += list.jobs[job].getItems();
    const Job &job = list.jobs[stream.begin];
    int home = list.getReceivers(job).front().tile;
    stages.try_emplace(layout.channels[stream.channel].stage, slices)
        .first->second.addStream(
            number, stream.channel, job.paired ? job.sender & ~1 : job.sender,
            items, (job.sender - home + kNumTiles) % kNumTiles);
  }
  for (auto &[stage, matcher] : stages)
    if (!matcher.run())
      return std::nullopt;

  return slices;
}

bool scheduler::placeByMatching(const JobList &list, const ChannelList &layout,
                                int32_t limit, Timeline &timeline) {
  std::optional<std::vector<Slice>> slices = planSlices(list, layout);
  if (!slices)
    return false;
  // For each stream, its next job and that job's next item.
  std::vector<std::pair<uint32_t, int32_t>> progress;
  progress.reserve(layout.streams.size());
  for (const Stream &stream : layout.streams)
    progress.emplace_back(stream.begin, 0);

  for (auto [stream, items] : *slices) {
    for (auto &[next, item] = progress[stream]; items > 0;) {
      const Job &job = list.jobs[next];
      Piece piece = timeline.getPiece(job, item, items);
      timeline.place(piece, timeline.prepare(piece));
      if (timeline.getLeastHorizon() > limit)
        return false;
      items -= piece.items;
      item = (item + piece.items) % job.getItems();
      next += item == 0;
    }
  }
  return true;
}
