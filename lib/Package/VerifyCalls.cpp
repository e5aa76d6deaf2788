//===- VerifyCalls.cpp - The invariants of a package's calls --------------===//

#include "VerifyCalls.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/StringSet.h"

#include <map>

using namespace tile;
using llvm::Error;

/// The size of each page, by its index.
using PageSizes = std::map<uint32_t, uint64_t>;

/// Packets cannot reach further.
constexpr uint64_t kMostPageBytes = uint64_t{1} << 29;

static bool fits(uint64_t offset, uint64_t size, uint64_t whole) {
  return size <= whole && offset <= whole - size;
}

static bool fitsPage(const PageSizes &pages, const HostSlice &slice) {
  auto page = pages.find(slice.page);
  return page != pages.end() &&
         fits(slice.pageOffset, slice.size, page->second);
}

/// Whether `part` has the size of what it names.
static bool isWhole(const FilePart &part, const Package &package) {
  using enum FilePart::Kind;
  if (part.kind == Number)
    return part.size == 4;
  if (part.kind == FaultFlags)
    return part.size % 4 == 0 && part.size / 4 <= package.tiles.size();
  if (part.kind == Status)
    return part.size ==
           uint64_t{4} * kStatusWords *
               llvm::count_if(package.tiles, [](const TileImage &image) {
                 return image.statusAddress != 0;
               });
  ArrayRef<Binding> bindings = package.getBindings(part.kind);
  return part.index < bindings.size() && !bindings[part.index].slices.empty() &&
         part.size == bindings[part.index].getFileSize();
}

static Error verifyFile(const HostFile &file, const PageSizes &pages,
                        const Package &package) {
  uint64_t size = 0;
  for (const FilePart &part : file.parts) {
    if (part.offset != size || !isWhole(part, package))
      return makeError("the part at {0} is not what it names", part.offset);
    size += part.size;
  }
  uint64_t sliced = 0;
  for (const HostSlice &slice : file.slices) {
    if (!fitsPage(pages, slice) || !fits(slice.fileOffset, slice.size, size))
      return makeError("a slice lies outside its page or its file");
    sliced = std::max(sliced, slice.fileOffset + slice.size);
  }
  if (sliced != size)
    return makeError("its slices end at {0} of {1} bytes", sliced, size);
  uint32_t last = 0;
  for (uint32_t end : file.batchEnds)
    if (end <= std::exchange(last, end))
      return makeError("a batch has no slice");
  if (last != file.slices.size())
    return makeError("its batches have {0} of {1} slices", last,
                     file.slices.size());
  return Error::success();
}

static Error verifyCall(const HostCall &call, const PageSizes &pages,
                        const Package &package) {
  if (call.kind == HostCall::Kind::Run &&
      call.number >= package.getNumEntries())
    return makeError("it runs entry {0}, which does not exist", call.number);
  using enum FilePart::Kind;
  for (const FilePart &part : call.input.parts)
    if (!llvm::is_contained({Number, Input, Weight, State}, part.kind))
      return makeError("its input file holds what only tiles give");
  for (const FilePart &part : call.output.parts)
    if (llvm::is_contained({Number, Input, Weight}, part.kind))
      return makeError("its output file holds what only the host gives");
  if (Error error = verifyFile(call.input, pages, package))
    return addContext(std::move(error), "its input file");
  return addContext(verifyFile(call.output, pages, package), "its output file");
}

Error tile::verifyCalls(const Package &package) {
  const HostExchange &exchange = package.hostExchange;
  PageSizes pages;
  uint64_t pageBytes = 0;
  for (const HostPage &page : exchange.pages) {
    if (!pages.try_emplace(page.index, page.size).second)
      return makeError("two host pages have the index {0}", page.index);
    if (!fits(pageBytes, page.size, kMostPageBytes))
      return makeError("the host pages have more than {0} bytes",
                       kMostPageBytes);
    pageBytes += page.size;
  }
  for (uint32_t index : exchange.attachOrder)
    if (!pages.contains(index))
      return makeError("host page {0} is attached but does not exist", index);
  if (!exchange.calls.empty() &&
      !fitsPage(pages, {.page = exchange.commandPage,
                        .pageOffset = exchange.commandOffset,
                        .size = 4}))
    return makeError("the command word lies outside its page");
  llvm::StringSet<> names;
  for (const HostCall &call : exchange.calls) {
    if (!names.insert(call.name).second)
      return makeError("two calls are named '{0}'", call.name);
    if (Error error = verifyCall(call, pages, package))
      return addContext(std::move(error), "call '" + call.name + "'");
  }
  return Error::success();
}
