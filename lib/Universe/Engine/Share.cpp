//===- Share.cpp - One rank's part of a state -----------------------------===//

#include "Share.h"

#include "Law/Contract.h"
#include "PackedField.h"

using namespace tile;
using namespace tile::universe;

/// A block's records stay in the first-level cache while they are read twice.
constexpr int64_t carriersPerBlock = 128;

Share::Share(const CompiledLaw &law, Partition partitioned, int rank,
             Pages pages)
    : law(law), geometry(partitioned.geometry),
      partition(std::move(partitioned)), rank(rank),
      regions(partition.getRegions(rank)),
      carriers(partition.getCarriers(rank)), state(std::move(pages)),
      cuts(law.interface, carriers) {
  const oph::LoopInterface &layout = law.interface;
  for (const oph::RecordArray &array : {layout.hot, layout.cold})
    state.makeDense(array.base + carriers.begin * array.stride,
                    carriers.size() * array.stride);
  state.makeDense(layout.plaquettes.base,
                  layout.stateBytes - layout.plaquettes.base);
}

llvm::Expected<std::unique_ptr<Share>> Share::create(const CompiledLaw &law,
                                                     const Geometry &geometry,
                                                     const Grain &grain,
                                                     int rank) {
  llvm::Expected<Partition> partition =
      Partition::create(geometry, grain, law.interface.ordersByPlaquette);
  if (!partition)
    return partition.takeError();
  llvm::Expected<Pages> state = Pages::allocateSparse(law.interface.stateBytes);
  if (!state)
    return state.takeError();
  return std::unique_ptr<Share>(
      new Share(law, std::move(*partition), rank, std::move(*state)));
}

void Share::read(FieldKey key, int64_t first,
                 MutableArrayRef<char> bytes) const {
  if (key.cut != FieldKey::kNow)
    return readOnCut(key, first, bytes);
  const oph::FieldLayout &layout = law.interface.fields[key.index];
  PackedField(layout, state.get(), geometry.sizes.carriers).read(first, bytes);

  int64_t site = first - geometry.sizes.carriers * layout.perCarrier;
  if (site < 0 || partition.grain.ranks == 1)
    return;
  bool isOnPlaquettes = layout.perCarrier == oph::kFacesPerCarrier;
  for (size_t i = 0; i < bytes.size(); i += layout.elementBytes, ++site)
    if (!(isOnPlaquettes ? ownsPlaquette(site) : ownsGlueSeam(site)))
      std::fill_n(&bytes[i], layout.elementBytes, 0);
}

void Share::readOnCut(FieldKey key, int64_t first,
                      MutableArrayRef<char> bytes) const {
  const oph::FieldLayout &layout = law.interface.fields[key.index];
  PackedField field(layout, state.get(), geometry.sizes.carriers);
  PackedField bandField(law.interface.getField(law.interface.bandField),
                        state.get(), geometry.sizes.carriers);
  auto rewind =
      layout.name == kLoadField ? &CutSums::rewindLoads : &CutSums::rewindTicks;
  int64_t rowBytes = layout.perCarrier * layout.elementBytes;
  int64_t carrier = first / layout.perCarrier,
          skipped = first % layout.perCarrier * layout.elementBytes;
  for (; !bytes.empty(); carrier += carriersPerBlock, skipped = 0) {
    int64_t count = std::min<int64_t>(
        carriersPerBlock, llvm::divideCeil(skipped + bytes.size(), rowBytes));
    alignas(int32_t) char buffer[carriersPerBlock * oph::kPortsPerCarrier];
    int32_t bands[carriersPerBlock];
    MutableArrayRef<char> rows(buffer, count * rowBytes);
    field.read(carrier * layout.perCarrier, rows);
    bandField.read(carrier,
                   {reinterpret_cast<char *>(bands), count * sizeof(int32_t)});
    (cuts.*rewind)(key.cut, carrier, ArrayRef(bands, count), rows);
    rows = rows.drop_front(skipped).take_front(bytes.size());
    llvm::copy(rows, bytes.begin());
    bytes = bytes.drop_front(rows.size());
  }
}

void Share::write(FieldKey key, int64_t first, ArrayRef<char> bytes) {
  const oph::FieldLayout &layout = law.interface.fields[key.index];
  if (key.cut == FieldKey::kNow)
    PackedField(layout, state.get(), geometry.sizes.carriers)
        .write(first, bytes);
  else if (layout.name == kLoadField)
    cuts.setLoads(key.cut, first / layout.perCarrier, bytes);
  else
    cuts.setTicks(key.cut, first, bytes);
}

void Share::setBands(int32_t first, ArrayRef<int32_t> bands) {
  assert(law.interface.journal && bands.size() == oph::kBandTableSize);
  firstDepth = first;
  llvm::copy(bands, state.get<int32_t>(law.interface.bands));
}

void Share::closeCuts(int64_t index, int64_t depth) {
  cuts.closeBefore(index);
  // An attempt that a closed cut should have held is then an error.
  if (firstDepth)
    std::fill_n(
        state.get<int32_t>(law.interface.bands),
        std::clamp<int64_t>(depth + 1 - *firstDepth, 0, oph::kBandTableSize),
        kNoBand);
}
