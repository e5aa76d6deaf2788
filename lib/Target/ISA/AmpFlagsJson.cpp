//===- AmpFlagsJson.cpp - The file that --amp-flags takes -----------------===//

#include "tile/Target/ISA/AmpFlagsJson.h"

#include "tile/Support/Json.h"

using namespace tile;

static bool isSmallNumber(const Json &json) {
  return json.is_number_unsigned() && json.get<uint64_t>() <= INT_MAX;
}

static llvm::Expected<ipu::AmpFlags> decode(const Json &json) {
  if (!json.is_object() || json.empty())
    return makeError(R"(expected an object with "f16", "f8" or "f32")");
  ipu::AmpFlags flags;
  for (const auto &[key, value] : json.items()) {
    std::vector<int> *own = key == "f16"   ? &flags.f16
                            : key == "f8"  ? &flags.f8
                            : key == "f32" ? &flags.f32
                                           : nullptr;
    if (!own)
      return makeError(R"("{0}" is none of "f16", "f8" and "f32")", key);
    // The check below then says what is expected.
    own->clear();
    if (value.is_array() && llvm::all_of(value, isSmallNumber))
      value.get_to(*own);
  }
  if (llvm::Error error = flags.verify())
    return error;
  return flags;
}

llvm::Expected<ipu::AmpFlags> tile::parseAmpFlags(StringRef text) {
  return decodeJsonText(text, [](const Json &json) {
    return decode(json.contains("amp_flags") ? json["amp_flags"] : json);
  });
}
