//===- Tables.cpp - Tables as arrays of integers --------------------------===//

#include "tile/Dialect/C600/IR/Tables.h"

#include "mlir/IR/BuiltinAttributes.h"

#include <tuple>

using namespace mlir;
using namespace tile;
using namespace tile::c600;

template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

/// References to the fields that a table keeps of `row`. A timed row's
/// addresses do not move, and its m6 belongs to the program.
template <typename T>
static auto getFields(T &row) {
  if constexpr (Is<T, Slice>)
    return std::tie(row.physicalTile, row.address, row.fileOffset, row.size);
  else if constexpr (Is<T, BufferExtent>)
    return std::tie(row.firstTile, row.numTiles, row.address, row.size);
  else if constexpr (Is<T, FilePart>)
    return std::tie(row.kind, row.index, row.offset, row.size);
  else if constexpr (Is<T, HostSlice>)
    return std::tie(row.page, row.pageOffset, row.fileOffset, row.size);
  else if constexpr (Is<T, HostFile>)
    return std::tie(row.parts, row.slices, row.batchEnds);
  else if constexpr (Is<T, host::Range>)
    return std::tie(row.address, row.bytes);
  else if constexpr (Is<T, Pointer>)
    return std::tie(row.value, row.inRecord);
  else if constexpr (Is<T, Command>)
    return std::tie(row.kind, row.symbol, row.step, row.count, row.stride,
                    row.condition, row.pointers, row.work);
  else if constexpr (Is<T, TimedMessage>)
    return std::tie(row.start, row.items, row.address.first, row.directions,
                    row.paired);
  else if constexpr (Is<T, TimedBaseWrite>)
    return std::tie(row.start, row.fromM6);
  else if constexpr (Is<T, TimedControl>)
    return std::tie(row.time, row.control.target, row.control.value);
  else
    return std::tie(row.messages, row.baseWrites, row.controls, row.duration);
}

template <typename T>
static void flatten(const T &value, std::vector<int64_t> &integers) {
  if constexpr (std::is_scalar_v<T>) {
    integers.push_back(static_cast<int64_t>(value));
  } else if constexpr (Is<T, Shared<WorkTable>>) {
    flatten(*value, integers);
  } else if constexpr (requires { value.begin(); }) {
    integers.push_back(value.size());
    for (const auto &element : value)
      flatten(element, integers);
  } else {
    std::apply([&](auto &...fields) { (flatten(fields, integers), ...); },
               getFields(value));
  }
}

/// Reads what `flatten` wrote from the front of `integers`.
template <typename T>
static bool unflatten(T &value, ArrayRef<int64_t> &integers) {
  if (integers.empty())
    return false;
  if constexpr (std::is_scalar_v<T>) {
    int64_t integer = integers.consume_front();
    value = static_cast<T>(integer);
    return static_cast<int64_t>(value) == integer;
  } else if constexpr (Is<T, Shared<WorkTable>>) {
    WorkTable work;
    if (!unflatten(work, integers))
      return false;
    value = std::move(work);
    return value->size() % kNumWorkers == 0;
  } else if constexpr (requires { value.begin(); }) {
    uint64_t size = integers.consume_front();
    if (size > integers.size())
      return false;
    value.resize(size);
    return llvm::all_of(
        value, [&](auto &element) { return unflatten(element, integers); });
  } else {
    return std::apply(
        [&](auto &...fields) { return (unflatten(fields, integers) && ...); },
        getFields(value));
  }
}

namespace tile::c600 {

template <typename T>
Attribute flattenTable(MLIRContext *context, const T &table) {
  std::vector<int64_t> integers;
  flatten(table, integers);
  return DenseI64ArrayAttr::get(context, integers);
}

template <typename T>
LogicalResult
unflattenTable(Shared<T> &table, Attribute attribute,
               llvm::function_ref<InFlightDiagnostic()> emitError) {
  auto array = dyn_cast<DenseI64ArrayAttr>(attribute);
  ArrayRef<int64_t> integers = array ? array.asArrayRef() : ArrayRef<int64_t>();
  T value;
  if (!unflatten(value, integers) || !integers.empty())
    return emitError() << "malformed table";
  table = std::move(value);
  return success();
}

#define INSTANTIATE(T)                                                         \
  template Attribute flattenTable(MLIRContext *, const T &);                   \
  template LogicalResult unflattenTable(                                       \
      Shared<T> &, Attribute, llvm::function_ref<InFlightDiagnostic()>)

INSTANTIATE(HostFile);
INSTANTIATE(std::vector<host::Range>);
INSTANTIATE(Words);
INSTANTIATE(TimedRow);
INSTANTIATE(std::vector<BufferExtent>);
INSTANTIATE(std::vector<Command>);
INSTANTIATE(std::vector<Slice>);

} // namespace tile::c600
