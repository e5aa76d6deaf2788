//===- LawMemory.cpp - Parses and compiles each stored law once -----------===//
//
// Both take far longer than a small run, and few inputs change the law. The
// library keeps no global state, so the linker sends its calls here instead;
// see CMakeLists.txt.
//
//===----------------------------------------------------------------------===//

#include "tile/Universe/Law.h"

#include <map>

using namespace tile;
using namespace tile::universe;
using llvm::Expected;

/// Calls `make`, unless it has succeeded for this key.
template <typename Make, typename... Key>
static auto remember(Make make, const Key &...key) -> decltype(make()) {
  constexpr size_t kMostKept = 64;

  // Never destroyed: ending a JIT compiles, which LLVM cannot do at exit.
  using Value = typename decltype(make())::value_type;
  static auto &kept = *new std::map<std::tuple<Key...>, Value>;
  if (auto found = kept.find({key...}); found != kept.end())
    return found->second;
  auto made = make();
  if (kept.size() == kMostKept)
    kept.clear();
  if (made)
    kept.emplace(std::tuple(key...), *made);
  return made;
}

namespace real {
Law getShipped(bool) asm("__real_" GET_SHIPPED);
Expected<Law> parseStored(StringRef, bool, bool) asm("__real_" PARSE_STORED);
Expected<Law> parseForDipoles(StringRef,
                              StringRef) asm("__real_" PARSE_FOR_DIPOLES);
Expected<CompiledLaw> compile(const Law &, const Config &,
                              const LawOutputs &) asm("__real_" COMPILE);
} // namespace real

namespace wrap {
decltype(real::getShipped) getShipped asm("__wrap_" GET_SHIPPED);
decltype(real::parseStored) parseStored asm("__wrap_" PARSE_STORED);
decltype(real::parseForDipoles)
    parseForDipoles asm("__wrap_" PARSE_FOR_DIPOLES);
decltype(real::compile) compile asm("__wrap_" COMPILE);
} // namespace wrap

Law wrap::getShipped(bool twists) {
  return cantFail(remember(
      [&]() -> Expected<Law> { return real::getShipped(twists); }, twists));
}

Expected<Law> wrap::parseStored(StringRef text, bool twists, bool isEdited) {
  return remember([&] { return real::parseStored(text, twists, isEdited); },
                  text.str(), twists, isEdited);
}

Expected<Law> wrap::parseForDipoles(StringRef name, StringRef text) {
  return remember([&] { return real::parseForDipoles(name, text); }, name.str(),
                  text.str());
}

Expected<CompiledLaw> wrap::compile(const Law &law, const Config &config,
                                    const LawOutputs &outputs) {
  return remember([&] { return real::compile(law, config, outputs); },
                  law.getText().str(), config.level, config.kappa,
                  config.costTable, config.hasRegister, outputs);
}
