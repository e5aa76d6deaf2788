//===- Page.h - Self-contained HTML pages -----------------------*- C++ -*-===//
//
// A page is the sources of web/common and web/NAME, which are built into this
// library, together with its data. web/common/data.js reads the data back.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_PAGE_PAGE_H
#define TILE_SUPPORT_PAGE_PAGE_H

#include "tile/Support/Json.h"
#include "tile/Support/LLVM.h"

namespace tile {

/// Integers that are too many for JSON.
using Column = std::vector<int64_t>;

class Page {
public:
  /// `name` is a folder of web/.
  explicit Page(StringRef name) : name(name) {}

  /// Sets a property of the script's `facts`.
  void addFact(StringRef key, Json value);
  /// Stores what the script's `column(key)` returns.
  void addColumn(const llvm::Twine &key, ArrayRef<int64_t> values);

  void write(llvm::raw_ostream &os) const;

private:
  std::string encodeData() const;

  std::string name;
  Json facts = Json::object(), columns = Json::object();
  std::string columnBytes;
};

} // namespace tile

#endif // TILE_SUPPORT_PAGE_PAGE_H
