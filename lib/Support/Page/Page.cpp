//===- Page.cpp - Self-contained HTML pages -------------------------------===//

#include "tile/Support/Page/Page.h"

#include "tile/Support/Gzip.h"

#include "llvm/Support/Base64.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace tile;

namespace {
struct Source {
  llvm::StringLiteral path, text;
};
} // namespace

constexpr Source kSources[] = {
#include "Sources.inc"
};

/// The line of index.html that styles, scripts and data take the place of.
constexpr llvm::StringLiteral kMarker = "<!-- embedded -->";

void Page::addFact(StringRef key, Json value) { facts[key] = std::move(value); }

// A rising column is stored as its differences. Values are then counted from
// the least, and stored byte plane after byte plane, which compresses best.
void Page::addColumn(const llvm::Twine &key, ArrayRef<int64_t> values) {
  Column stored = values.vec();
  bool rising = llvm::is_sorted(values);
  if (rising)
    std::adjacent_difference(values.begin(), values.end(), stored.begin());
  int64_t least = stored.empty() ? 0 : *llvm::min_element(stored);
  uint64_t range = stored.empty() ? 0 : *llvm::max_element(stored) - least;
  int planes = llvm::divideCeil(llvm::bit_width(range), 8);
  columns[key.str()] = {{"offset", columnBytes.size()},
                        {"length", values.size()},
                        {"planes", planes},
                        {"least", least},
                        {"rising", rising},
                        {"wide", !llvm::all_of(values, llvm::isInt<32>)}};
  for (int plane = 0; plane < planes; ++plane)
    for (int64_t value : stored)
      columnBytes.push_back(static_cast<char>((value - least) >> 8 * plane));
}

// In Base64, no text of the user's can be taken for markup.
std::string Page::encodeData() const {
  Json header = {{"facts", facts}, {"columns", columns}};
  std::string compressed;
  llvm::raw_string_ostream os(compressed);
  gzip(dumpJson(header) + '\n' + columnBytes, os);
  return llvm::encodeBase64(compressed);
}

void Page::write(llvm::raw_ostream &os) const {
  StringRef markup;
  std::string styles;
  Json modules;
  for (const Source &source : kSources) {
    if (!llvm::is_contained({StringRef("common"), StringRef(name)},
                            source.path.split('/').first))
      continue;
    if (source.path.ends_with(".html"))
      markup = source.text;
    else if (source.path.ends_with(".css"))
      styles += source.text;
    else
      modules[source.path] =
          "data:text/javascript;base64," + llvm::encodeBase64(source.text);
  }
  assert(modules.contains(name + "/main.js") && "there is no such page");

  auto [before, after] = markup.split(kMarker);
  os << before << "<style>\n" << styles << "</style>\n";
  os << "<script type=\"importmap\">"
     << dumpJson({{"imports", std::move(modules)}}) << "</script>\n";
  os << "<script type=\"module\">import \"" << name << "/main.js\";</script>\n";
  os << "<script type=\"application/gzip\" id=\"data\">" << encodeData()
     << "</script>" << after;
}
