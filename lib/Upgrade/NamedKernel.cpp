//===- NamedKernel.cpp - A kernel as version 1001 names it ----------------===//

#include "NamedKernel.h"

#include "../Package/Wire.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace tile;
using namespace tile::upgrade;

static llvm::Expected<NamedKernel> parseKernel(StringRef text) {
  auto [name, rest] = text.trim().split('<');
  NamedKernel kernel{name.rtrim().str(), {}};
  bool isValid = rest.consume_back(">");
  // No quoted argument holds a comma.
  for (StringRef argument : llvm::split(rest, ',')) {
    auto [key, value] = llvm::getToken(argument);
    isValid &= kernel.arguments.try_emplace(key, value.trim().trim('"')).second;
  }
  if (!isValid)
    return makeError("'{0}' names no kernel", text);
  return kernel;
}

/// Each entry is a struct of an address and a text.
static llvm::Expected<KernelTable> readEntries(capnp::AnyPointer::Reader list) {
  KernelTable table;
  for (auto entry :
       list.getAs<capnp::AnyList>().as<capnp::List<capnp::AnyStruct>>()) {
    auto address = entry.getDataSection();
    auto pointers = entry.getPointerSection();
    if (address.size() < sizeof(uint32_t) || pointers.size() == 0)
      return makeError("the package is corrupt: a kernel's entry is cut short");
    capnp::Text::Reader text = pointers[0].getAs<capnp::Text>();
    if (llvm::Error error =
            parseKernel({text.begin(), text.size()})
                .moveInto(
                    table[llvm::support::endian::read32le(address.begin())]))
      return error;
  }
  return table;
}

llvm::Expected<KernelTable> upgrade::readKernelTable(StringRef bytes) {
  auto words = kj::heapArray<capnp::word>(bytes.size() / sizeof(capnp::word));
  llvm::copy(bytes, words.asChars().begin());
  try {
    capnp::ReaderOptions options;
    options.traversalLimitInWords = words.size();
    capnp::FlatArrayMessageReader message(words, options);
    return readEntries(message.getRoot<wire::Application>().getReserved());
  } catch (const kj::Exception &exception) {
    return makeError("the package is corrupt: {0}",
                     exception.getDescription().cStr());
  }
}
