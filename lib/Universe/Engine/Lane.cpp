//===- Lane.cpp - One thread's calls of the loop --------------------------===//

#include "Lane.h"

#include "tile/Support/Error.h"

using namespace tile;
using namespace tile::universe;

using oph::LoopInterface;

void Findings::fail(int64_t position, llvm::Error error) {
  if (!error)
    return;
  std::string text = llvm::toString(std::move(error));
  if (position < failedPosition)
    std::tie(failedPosition, failure) = std::pair(position, text);
}

void Findings::moveTo(Message &message) {
  auto move = [&](auto &rows) {
    message.putArray(ArrayRef(rows));
    rows.clear();
  };
  move(twists);
  move(tapes);
  move(records);
  message.put(std::exchange(drop, 0)).put(std::exchange(positiveDrop, 0));
  message.put(std::exchange(failedPosition, INT64_MAX)).putText(failure);
}

void Findings::addFrom(Message &message) {
  message.takeArray(twists);
  message.takeArray(tapes);
  message.takeArray(records);
  drop += message.take<int64_t>();
  positiveDrop += message.take<int64_t>();
  auto position = message.take<int64_t>();
  fail(position, llvm::createStringError(message.takeText()));
}

Lane::Lane(Share &share, const Assignment &assignment, Pages scratch)
    : deferral(share.partition), tallies(share.law.interface.tallies.size()),
      share(share), law(share.law.interface), assignment(assignment),
      scratch(std::move(scratch)) {}

ArrayRef<int32_t> Lane::getWords(const oph::EventLayout &event) const {
  return {scratch.get<int32_t>(law.rows) + event.firstWord,
          static_cast<size_t>(getResult(event.result))};
}

template <typename Row>
ArrayRef<Row> Lane::getRows() const {
  for (const oph::EventLayout &event : law.events) {
    if (event.name != Row::kName)
      continue;
    assert(event.rowWords * sizeof(int32_t) == sizeof(Row));
    ArrayRef<int32_t> words = getWords(event);
    return {reinterpret_cast<const Row *>(words.data()),
            words.size() / event.rowWords};
  }
  return {};
}

void Lane::keepEvents(const uint32_t *attempts, const uint32_t *positions) {
  auto keep = [&]<typename Row>(std::vector<Reported<Row>> &events,
                                const Row &row) {
    events.push_back({row, attempts[row.position]});
    events.back().position = positions[row.position];
  };
  int64_t firstTwistSeam = assignment.orders.hasInternalTwists
                               ? 0
                               : share.geometry.sizes.internalSeams;
  for (const TwistRow &row : getRows<TwistRow>())
    if (getSeam(attempts[row.position]) >= firstTwistSeam)
      keep(findings.twists, row);
  for (const TapeRow &row : getRows<TapeRow>())
    keep(findings.tapes, row);
  for (auto [position, drop] : getRows<ReleaseRow>()) {
    findings.releases.push_back(
        {static_cast<int32_t>(positions[position]), drop});
    findings.drop += drop;
    findings.positiveDrop += std::max(drop, 0);
  }
}

void Lane::keepRecords(const uint32_t *attempts, const uint32_t *positions) {
  for (const RecordRow &row : getRows<RecordRow>()) {
    RecordedAttempt record{
        attempts[row.position],           row.depth,
        static_cast<int8_t>(row.current), static_cast<int8_t>(row.contrast),
        static_cast<int8_t>(row.total),   static_cast<int8_t>(row.twist),
        static_cast<int8_t>(row.energy)};
    if (assignment.records)
      assignment.records[positions[row.position] - assignment.start] = record;
    else
      findings.records.push_back({positions[row.position], record});
  }
}

void Lane::runChunk(ArrayRef<uint32_t> attempts, ArrayRef<uint32_t> positions) {
  const Orders &orders = assignment.orders;
  share.law.loop(share.state.get(), scratch.get(), share.geometry.glue.data(),
                 attempts.data(), attempts.size(), share.firstDepth.value_or(0),
                 orders.isRecorded);
  if (int64_t fault = getResult(LoopInterface::kFaultResult))
    findings.fail(positions[getResult(LoopInterface::kFaultPositionResult)],
                  makeError("the law failed in sweep {0}: {1}", orders.sweep,
                            law.faults[fault - 1]));
  if (share.firstDepth)
    findings.fail(Findings::kLast,
                  share.cuts.absorb(getWords(*law.journal), orders.sweep));
  if (!assignment.isReporting)
    return;
  for (auto [i, tally] : llvm::enumerate(tallies))
    tally += getResult(LoopInterface::kFirstTallyResult + i);
  keepEvents(attempts.data(), positions.data());
  if (orders.isRecorded)
    keepRecords(attempts.data(), positions.data());
}

void Lane::run(ArrayRef<uint32_t> attempts, ArrayRef<uint32_t> positions) {
  for (size_t first = 0; first < attempts.size(); first += oph::kMaxChunk)
    runChunk(attempts.drop_front(first).take_front(oph::kMaxChunk),
             positions.drop_front(first));
}

void Lane::runOrDefer(ArrayRef<PlacedAttempt> batch,
                      std::vector<PlacedAttempt> &waiting) {
  for (size_t first = 0; first < batch.size(); first += oph::kMaxChunk) {
    deferral.divide(batch.drop_front(first).take_front(oph::kMaxChunk), ready,
                    waiting);
    run(ready.attempts, ready.positions);
  }
}
