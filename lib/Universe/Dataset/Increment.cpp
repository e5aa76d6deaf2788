//===- Increment.cpp - Checkpoints that repeat no earlier one -------------===//

#include "Increment.h"

#include "Arrays.h"
#include "tile/Universe/Json.h"

#include "llvm/ADT/Sequence.h"

#include <ranges>

using namespace tile;
using namespace tile::universe;
using Member = NpzWriter::Member;

/// Goes before the name of a table of which only the new rows are there.
constexpr llvm::StringLiteral addedPrefix = "added_";

constexpr llvm::StringLiteral cataloguePrefix = "cat_";
/// The identity in each row of a catalogue that leaves some out.
constexpr llvm::StringLiteral identityColumn = "cat_id";
/// The arrays that name rows of the catalogue.
constexpr llvm::StringLiteral rowArrays[] = {"face_id", "open_cut_ids"};

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

static const Member &getMember(const NpzWriter &arrays, StringRef name) {
  return *llvm::find_if(arrays.getMembers(), [&](const Member &member) {
    return member.name == name;
  });
}

static int32_t getElement(const Member &member, int64_t index) {
  int32_t value = 0;
  member.producer(index, asBytes<int32_t>(value));
  return value;
}

/// The result reads `tables`, which must outlive it.
static NpzWriter keepAddedRows(const NpzWriter &tables, int64_t since,
                               int64_t earlierCuts) {
  const Member &sweeps = getMember(tables, "tape_sweep");
  auto rows = std::views::iota(0, static_cast<int>(sweeps.header.shape[0]));
  int64_t earlierTicks =
      std::ranges::partition_point(
          rows, [&](int row) { return getElement(sweeps, row) < since; }) -
      rows.begin();
  const std::pair<StringRef, int64_t> earlierRows[] = {
      {"stats_", since}, {"tape_", earlierTicks}, {"featcut_", earlierCuts}};

  NpzWriter added;
  for (const Member &member : tables.getMembers()) {
    const auto *table = llvm::find_if(earlierRows, [&](const auto &entry) {
      return StringRef(member.name).starts_with(entry.first);
    });
    if (table == std::end(earlierRows)) {
      added.add(member.name, member.header, member.producer);
      continue;
    }
    NpyHeader header = member.header;
    header.shape[0] -= table->second;
    int64_t skipped = member.header.getNumElements() - header.getNumElements();
    added.add(addedPrefix.str() + member.name, header,
              [&member, skipped](int64_t first, MutableArrayRef<char> bytes) {
                member.producer(skipped + first, bytes);
              });
  }
  return added;
}

/// An identity that ended before `since`, and lies on no open cut, never
/// changes again, and an earlier checkpoint has it. The result reads `state`.
NpzWriter CheckpointWriter::dropPastIdentities(const NpzWriter &state,
                                               int64_t since) {
  const Member &deathSweeps = getMember(state, "cat_death_sweep");
  const Member &deathDepths = getMember(state, "cat_death_depth");
  const Member &openDepths = getMember(state, "open_cut_depth");
  int64_t size = deathSweeps.header.shape[0];
  int64_t faces = getMember(state, "face_id").header.shape[0];
  if (size <= faces)
    return state;
  int32_t leastOpenDepth =
      openDepths.header.shape[0] ? getElement(openDepths, 0) : INT32_MAX;
  llvm::append_range(present,
                     llvm::seq<int32_t>(std::exchange(numSorted, size), size));
  llvm::erase_if(present, [&](int32_t identity) {
    int32_t sweep = getElement(deathSweeps, identity);
    return sweep >= 0 && sweep < since &&
           getElement(deathDepths, identity) <= leastOpenDepth;
  });
  // Rows stay identities while those to drop are no more than the faces.
  if (size - std::ssize(present) <= faces)
    return state;

  NpzWriter kept;
  for (const Member &member : state.getMembers()) {
    if (StringRef(member.name).starts_with(cataloguePrefix))
      kept.add(member.name, {member.header.type, {std::ssize(present)}},
               [&](int64_t first, MutableArrayRef<char> bytes) {
                 size_t width = member.header.type.bytes;
                 for (; !bytes.empty(); bytes = bytes.drop_front(width))
                   member.producer(present[first++], bytes.take_front(width));
               });
    else if (llvm::is_contained(rowArrays, member.name))
      kept.add(member.name, member.header,
               [&](int64_t first, MutableArrayRef<char> bytes) {
                 member.producer(first, bytes);
                 for (int32_t &value : asValues<int32_t>(bytes))
                   if (value >= 0)
                     value =
                         llvm::lower_bound(present, value) - present.begin();
               });
    else
      kept.add(member.name, member.header, member.producer);
  }
  kept.add(identityColumn, present);
  return kept;
}

std::optional<int64_t>
CheckpointWriter::chooseBase(const Checkpoint &checkpoint,
                             const Contents &contents) const {
  // A checkpoint of the dataset lists itself.
  int64_t numEarlier = contents.checkpoints.size() - !checkpoint.isInterruption;
  // The last one is whole if the run has doubled, which keeps their sum linear.
  bool isWhole = numEarlier < kNumWholeCheckpoints ||
                 (checkpoint.sweep == plan.getEndSweep() &&
                  checkpoint.sweep >= 2 * plan.firstSweep);
  if (model)
    if (auto stored = llvm::expectedToOptional(readHead(*model, checkpoint)))
      isWhole = !stored->since;
  if (isWhole || numEarlier == 0)
    return std::nullopt;
  return Contents::getSweep(contents.checkpoints[numEarlier - 1]);
}

llvm::Error CheckpointWriter::write(FileSink &sink, const History &history,
                                    bool isInterruption,
                                    const CutDepths &depths, int64_t nextCut,
                                    const NpzWriter &state, NpzWriter tables) {
  Checkpoint checkpoint{history.sweep, isInterruption};
  std::optional<int64_t> since = chooseBase(checkpoint, history.contents);
  if (since) {
    int64_t earlierCuts = history.contents.countCutsUpTo(*since);
    sink.writeArraysLater(checkpoint.getTablesFile(),
                          keepAddedRows(tables, *since, earlierCuts));
    sink.writeArrays(checkpoint.getStateFile(),
                     dropPastIdentities(state, *since));
  } else {
    sink.writeArraysLater(checkpoint.getTablesFile(), std::move(tables));
    sink.writeArrays(checkpoint.getStateFile(), state);
  }
  if (llvm::Error error = sink.wait())
    return error;
  sink.seal(checkpoint.getHistoryFile(),
            printJson(history.toJson(depths, nextCut, since)));
  return sink.getError();
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

using Tables = llvm::StringMap<NpyArray>;

/// Returns the checkpoints that `checkpoint` builds on, and then itself.
static std::vector<Checkpoint> listChain(const Checkpoint &checkpoint,
                                         const History &history) {
  std::vector<Checkpoint> chain;
  chain.reserve(history.bases.size() + 1);
  for (int64_t sweep : history.bases)
    chain.push_back({sweep});
  chain.push_back(checkpoint);
  return chain;
}

/// Reads what continues `table`: rows of its type and length, in any number.
static NpyArray readRows(ArrayReader &arrays, StringRef name,
                         const NpyArray &table) {
  NpyHeader expected = table.header;
  if (expected.shape.empty())
    arrays.fail(name, "an earlier checkpoint has it without rows");
  else
    expected.shape[0] = ArrayReader::kAny;
  return arrays.read(name, expected);
}

static void appendTables(ArrayReader &arrays, Tables &tables) {
  for (auto &[name, table] : tables) {
    NpyArray added = readRows(arrays, (addedPrefix + name).str(), table);
    if (arrays.hasFailed())
      return;
    table.header.shape[0] += added.header.shape[0];
    llvm::append_range(table.data, added.data);
  }
}

ArrayReader universe::readCheckpointTables(const RunDirectory &run,
                                           const Checkpoint &checkpoint,
                                           const History &history) {
  std::vector<Checkpoint> chain = listChain(checkpoint, history);
  ArrayReader arrays = run.readArrays(chain.front().getTablesFile());
  if (history.bases.empty())
    return arrays;
  Tables tables;
  for (const std::string &name : arrays.getNames())
    tables[name] = arrays.readAny(name);
  for (const Checkpoint &increment : llvm::drop_begin(chain)) {
    if (arrays.hasFailed())
      return arrays;
    arrays = run.readArrays(increment.getTablesFile());
    appendTables(arrays, tables);
  }
  arrays.substitute(std::move(tables));
  return arrays;
}

/// Writes a checkpoint's rows over and after those of `catalogue`, and returns
/// their identities.
static std::vector<int32_t> updateCatalogue(ArrayReader &arrays,
                                            Tables &catalogue) {
  std::vector<int32_t> identities = arrays.read<int32_t>(identityColumn);
  for (auto &[name, column] : catalogue) {
    NpyArray rows = arrays.read(
        name, {column.header.type, {static_cast<int64_t>(identities.size())}});
    if (arrays.hasFailed())
      return {};
    size_t width = column.header.type.bytes;
    for (auto [row, identity] : llvm::enumerate(identities)) {
      size_t offset = identity * width;
      if (identity < 0 || offset > column.data.size()) {
        arrays.fail(identityColumn, "it skips an identity");
        return {};
      }
      if (offset == column.data.size())
        column.data.resize(offset + width);
      std::copy_n(&rows.data[row * width], width, &column.data[offset]);
    }
    column.header.shape = {static_cast<int64_t>(column.data.size() / width)};
  }
  return identities;
}

ArrayReader universe::readCheckpointState(const RunDirectory &run,
                                          const Checkpoint &checkpoint,
                                          const History &history) {
  std::vector<Checkpoint> chain = listChain(checkpoint, history);
  size_t whole = chain.size() - 1;
  ArrayReader arrays = run.readArrays(checkpoint.getStateFile());
  while (whole > 0 && arrays.contains(identityColumn))
    arrays = run.readArrays(chain[--whole].getStateFile());
  if (whole + 1 == chain.size())
    return arrays;

  Tables tables;
  for (const std::string &name : arrays.getNames())
    if (StringRef(name).starts_with(cataloguePrefix))
      tables[name] = arrays.readAny(name);
  std::vector<int32_t> identities;
  for (const Checkpoint &increment : llvm::drop_begin(chain, whole + 1)) {
    if (arrays.hasFailed())
      return arrays;
    arrays = run.readArrays(increment.getStateFile());
    identities = updateCatalogue(arrays, tables);
  }
  for (StringRef name : rowArrays) {
    NpyArray &array = tables[name] = arrays.readAny(name);
    for (int32_t &value : asValues<int32_t>(array.data))
      if (value >= std::ssize(identities))
        arrays.fail(name, "a value is no row of the catalogue");
      else if (value >= 0)
        value = identities[value];
  }
  arrays.substitute(std::move(tables));
  return arrays;
}
