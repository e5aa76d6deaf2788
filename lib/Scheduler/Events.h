//===- Events.h - A schedule, as each tile sees it --------------*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_EVENTS_H
#define TILE_LIB_SCHEDULER_EVENTS_H

#include "Window.h"
#include "tile/Scheduler/Schedule.h"

namespace tile::scheduler {

/// Each list is in order of time.
struct TileEvents {
  std::vector<const ScheduledMessage *> messages;
  std::vector<Window> windows;
  std::vector<TimedBaseWrite> baseWrites;
  /// When the last paired message of the partner ends.
  int32_t lendsLaneUntil = 0;
};

/// Returns the events of every logical tile. All indices must be in range.
std::vector<TileEvents> getEvents(const Schedule &schedule,
                                  const ExchangePhase &phase);

TimedRow getTimedRow(int tile, const TileEvents &events,
                     const std::optional<AddressSequence> &m6,
                     const ExchangePhase &phase);

inline int getSender(const ScheduledMessage &message,
                     const Transfer &transfer) {
  return message.relay ? transfer.destinations[*message.relay].tile
                       : transfer.source;
}

/// The address of the message's first word, on its sender.
inline AddressSequence getSource(const ScheduledMessage &message,
                                 const Transfer &transfer) {
  if (message.relay)
    return {transfer.destinations[*message.relay].address + 4 * message.offset};
  // This is the common case, and much quicker.
  if (transfer.address.irregular.empty())
    return {transfer.address.first + 4 * message.offset,
            transfer.address.stride};
  return transfer.address + int32_t(4 * message.offset);
}

/// Calls `visit` with the index of each destination that takes `message`.
template <typename Visit>
void forEachReceiver(const ScheduledMessage &message, const Transfer &transfer,
                     Visit visit) {
  for (uint32_t index : message.receivers)
    visit(index);
  if (message.receivers.empty())
    for (uint32_t index = 0; index < transfer.destinations.size(); ++index)
      visit(index);
}

inline Window getWindow(const ScheduledMessage &message,
                        const Transfer &transfer, uint32_t receiver) {
  const Destination &destination = transfer.destinations[receiver];
  return kRoutes.getWindow(getSender(message, transfer), destination.tile,
                           message.paired, message.start, message.getItems(),
                           destination.address + 4 * message.offset);
}

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_EVENTS_H
