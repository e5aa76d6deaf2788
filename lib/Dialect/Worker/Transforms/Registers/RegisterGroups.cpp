//===- RegisterGroups.cpp - Values that must share registers --------------===//

#include "RegisterGroups.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;

Atom worker::getAtom(Value value, int unit) {
  if (auto join = value.getDefiningOp<JoinOp>()) {
    int half = join.getLow().getType().getWidth();
    return getAtom(join.getOperand(unit / half), unit % half);
  }
  if (auto split = value.getDefiningOp<SplitOp>())
    return getAtom(split.getWhole(),
                   unit + (value == split.getHigh()) *
                              split.getLow().getType().getWidth());
  return {value, unit};
}

RegisterGroups::Position RegisterGroups::locate(Value value) {
  auto [known, isNew] =
      positions.try_emplace(value, Position{int(groups.size()), 0});
  if (!isNew)
    return known->second;

  RegisterType type = getRegisterType(value);
  Demand demand{{}, type.getNumber(), type.isAllocated()};
  demand.occupied.assign(type.getWidth(), llvm::BitVector(numTimes));
  if (auto result = dyn_cast<OpResult>(value); result && !demand.isPinned) {
    auto preferences =
        result.getOwner()->getAttrOfType<DenseI32ArrayAttr>(kPreferenceName);
    if (preferences && result.getResultNumber() < preferences.size())
      demand.number = preferences[result.getResultNumber()];
  }
  groups.push_back({type.getFile(), std::move(demand), {value}});
  return known->second;
}

llvm::BitVector &RegisterGroups::getOccupancy(Atom atom) {
  auto [group, offset] = locate(atom.first);
  return groups[group].demand.occupied[offset + atom.second];
}

bool RegisterGroups::tie(Value part, Value whole, int offset) {
  if (isFixed(part) || isFixed(whole))
    return false;
  Position inner = locate(part), outer = locate(whole);
  outer.offset += offset;
  if (inner.group == outer.group)
    return inner.offset == outer.offset;

  auto getSize = [&](Position at) {
    const Group &group = groups[at.group];
    return std::pair(group.demand.getWidth(), group.members.size());
  };
  if (getSize(inner) > getSize(outer))
    std::swap(inner, outer);
  Group &small = groups[inner.group], &large = groups[outer.group];
  Demand &from = small.demand, &into = large.demand;
  int shift = outer.offset - inner.offset;
  if (shift < 0 || shift % from.getWidth() != 0)
    return false;
  bool agrees =
      from.number >= shift && (from.number - shift) % into.getWidth() == 0;
  if (from.isPinned &&
      (!agrees || (into.isPinned && into.number != from.number - shift)))
    return false;
  for (auto [unit, times] : llvm::enumerate(from.occupied))
    if (into.occupied[shift + unit].anyCommon(times))
      return false;

  for (auto [unit, times] : llvm::enumerate(from.occupied))
    into.occupied[shift + unit] |= times;
  if (from.isPinned || (agrees && into.number < 0))
    into.number = from.number - shift;
  into.isPinned |= from.isPinned;
  for (Value member : small.members) {
    Position &position = positions[member];
    position = {outer.group, position.offset + shift};
  }
  large.members.append(small.members);
  small = {small.file};
  return true;
}
