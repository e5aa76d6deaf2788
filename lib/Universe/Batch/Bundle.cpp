//===- Bundle.cpp - Files on their way to the root ------------------------===//

#include "Bundle.h"

using namespace tile;
using namespace tile::universe;

void Bundle::unpack(Message &message, FileSink &sink) {
  while (!message.isExhausted()) {
    StringRef name = message.takeText();
    sink.writeText(name, message.takeText());
  }
}

void Bundle::writeText(StringRef name, StringRef text) {
  message.putText(name).putText(text);
}

void Bundle::writeNpy(StringRef name, const NpyHeader &header,
                      const NpzWriter::Producer &producer) {
  std::vector<char> data(header.getNumBytes());
  producer(0, data);
  writeText(name, header.encode().append(data.begin(), data.end()));
}

void Bundle::writeArrays(StringRef name, const NpzWriter &arrays) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  arrays.write(stream);
  writeText(name, bytes);
}

void Bundle::writeUnlessPresent(StringRef name, StringRef text) {
  if (!directory.contains(name))
    writeText(name, text);
}

// A bundle arrives whole, or not at all.
void Bundle::seal(StringRef name, std::string text) { writeText(name, text); }

void Bundle::noteFailure(llvm::Error error) {
  std::string text = llvm::toString(std::move(error));
  if (failure.empty())
    failure = text;
}

llvm::Error Bundle::getError() {
  return failure.empty() ? llvm::Error::success() : makeError("{0}", failure);
}
