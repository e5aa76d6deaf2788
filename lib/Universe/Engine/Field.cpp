//===- Field.cpp - A field, wherever its elements are ---------------------===//

#include "Field.h"

#include "Ranks/Threads.h"
#include "Service.h"

using namespace tile;
using namespace tile::universe;

/// A piece has about this many bytes.
constexpr int64_t pieceBytes = 1 << 19;

Field::Field(Shares &shares, FieldKey key)
    : layout(shares.own->law.interface.fields[key.index]), shares(shares),
      key(key),
      carrierElements(shares.own->geometry.sizes.carriers * layout.perCarrier) {
}

NpyHeader Field::getHeader() const {
  return {{NpyType::Signed, static_cast<unsigned>(layout.elementBytes)},
          {size()}};
}

void Field::forEachPiece(int64_t first, int64_t count,
                         function_ref<void(int, Interval)> visit) const {
  assert(first >= 0 && first + count <= size());
  int64_t longest =
      llvm::alignTo(pieceBytes / layout.elementBytes, layout.perCarrier);
  SmallVector<std::pair<int, Interval>> pieces;
  auto add = [&](int rank, int64_t begin, int64_t end) {
    end = std::min(end, first + count);
    for (begin = std::max(begin, first); begin < end; begin += longest)
      pieces.push_back({rank, {begin, std::min(begin + longest, end)}});
  };
  for (int rank = 0; rank < shares.ranks; ++rank) {
    Interval carriers = shares.own->partition.getCarriers(rank);
    add(rank, carriers.begin * layout.perCarrier,
        carriers.end * layout.perCarrier);
  }
  add(shares.ranks == 1 ? 0 : kAllRanks, carrierElements, size());
  if (count <= longest)
    for (auto [rank, elements] : pieces)
      visit(rank, elements);
  else
    forEachTask(pieces.size(),
                [&](int64_t i, int) { std::apply(visit, pieces[i]); });
}

void Field::readBytes(int64_t first, MutableArrayRef<char> bytes) const {
  int64_t width = layout.elementBytes;
  forEachPiece(first, bytes.size() / width, [&](int rank, Interval elements) {
    auto piece =
        bytes.slice((elements.begin - first) * width, elements.size() * width);
    if (rank == 0)
      return shares.own->read(key, elements.begin, piece);
    Message arguments;
    arguments.put(key).put(elements.begin).put(piece.size());
    if (rank != kAllRanks)
      return shares.ask(rank, Request::Read, arguments).takeRaw(piece);
    llvm::fill(piece, 0);
    for (const Message &owned : shares.askAll(Request::Read, arguments))
      std::transform(piece.begin(), piece.end(), owned.getBytes().begin(),
                     piece.begin(), std::bit_or());
  });
}

bool Field::canHold(int64_t first, ArrayRef<char> bytes) const {
  if (!layout.bound && layout.carriers)
    return true;
  for (size_t i = 0; i < bytes.size(); i += layout.elementBytes, ++first) {
    uint64_t value = 0;
    std::memcpy(&value, &bytes[i], layout.elementBytes);
    bool isStored = layout.carriers || first >= carrierElements;
    if (isStored ? layout.bound && value >= static_cast<uint64_t>(*layout.bound)
                 : value != 0)
      return false;
  }
  return true;
}

bool Field::writeBytes(int64_t first, ArrayRef<char> bytes) {
  int64_t width = layout.elementBytes;
  std::atomic<bool> fits = true;
  forEachPiece(first, bytes.size() / width, [&](int rank, Interval elements) {
    auto piece =
        bytes.slice((elements.begin - first) * width, elements.size() * width);
    if (!canHold(elements.begin, piece)) {
      fits = false;
      return;
    }
    if (rank == 0)
      return shares.own->write(key, elements.begin, piece);
    Message arguments;
    arguments.put(key).put(elements.begin).putArray(piece);
    if (rank == kAllRanks)
      shares.askAll(Request::Write, arguments);
    else
      shares.ask(rank, Request::Write, arguments);
  });
  return fits;
}

llvm::Error Field::getBoundError() const {
  return makeError("the law declares @{0} below {1}, but the run starts it "
                   "outside that range",
                   layout.name, layout.bound.value_or(0));
}

void Field::addTo(NpzWriter &arrays, StringRef name) const {
  arrays.add(name, getHeader(),
             [field = *this](int64_t first, MutableArrayRef<char> bytes) {
               field.readBytes(first, bytes);
             });
}

void Field::restore(ArrayReader &arrays, StringRef name) {
  FieldTail whole{*this};
  restoreJoined(arrays, name, getHeader(), whole);
}

void universe::restoreJoined(ArrayReader &arrays, StringRef name,
                             const NpyHeader &header,
                             MutableArrayRef<FieldTail> tails) {
  // A part holds whole carriers of any field.
  constexpr int64_t elementsPerPart = (2 * oph::kSeamsPerCarrier) << 16;
  int64_t width = header.type.bytes;
  auto consume = [&](int64_t, ArrayRef<char> bytes) {
    while (!bytes.empty()) {
      auto &[field, next] = tails.front();
      ArrayRef<char> part = bytes.take_front((field.size() - next) * width);
      if (!field.writeBytes(next, part))
        arrays.fail(name, "a value does not fit the law's field @" +
                              field.layout.name);
      bytes = bytes.drop_front(part.size());
      next += part.size() / width;
      if (next == field.size())
        tails = tails.drop_front();
    }
  };
  arrays.readInParts(name, header, elementsPerPart, consume);
}
