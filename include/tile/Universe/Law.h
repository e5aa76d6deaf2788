//===- Law.h - The law of a universe, as text and as code -------*- C++ -*-===//

#ifndef TILE_UNIVERSE_LAW_H
#define TILE_UNIVERSE_LAW_H

#include "tile/Conversion/OPHToLoops/LoopInterface.h"
#include "tile/Universe/Config.h"

#include <memory>

namespace tile::universe {

/// A law in the oph dialect that has the fields and events a dataset needs.
class Law {
public:
  static StringRef getShippedText(bool twists);

  /// Checks a law in text or bytecode; messages call it `name`.
  static llvm::Expected<Law> parse(StringRef name, StringRef source,
                                   bool twists);
  /// Checks the law of a stored run, which says itself if it was edited. The
  /// laws that are shipped today have no part in this.
  static llvm::Expected<Law> parseStored(StringRef text, bool twists,
                                         bool isEdited);
  static llvm::Expected<Law> read(StringRef path, bool twists);
  static Law getShipped(bool twists);

  /// The law of the pinned dipoles has other fields, and no events.
  static StringRef getDipoleText();
  static llvm::Expected<Law> parseForDipoles(StringRef name, StringRef source);

  StringRef getName() const { return name; }
  StringRef getText() const { return text; }

  /// Comments, spacing and the names of values do not count as differences.
  bool isSameAs(const Law &other) const { return printed == other.printed; }
  bool isEdited() const { return edited; }

  bool isForDipoles() const { return use == Use::Dipoles; }

  /// Returns the fields that the dataset has no array for.
  ArrayRef<std::string> getOwnFields() const { return ownFields; }

private:
  Law() = default;

  enum class Use { Exact, ClosedLoop, Dipoles };
  static Use getUse(bool twists) {
    return twists ? Use::ClosedLoop : Use::Exact;
  }

  static llvm::Expected<Law> check(StringRef name, StringRef source, Use use);

  std::string name, text, printed;
  std::vector<std::string> ownFields;
  Use use = Use::Exact;
  bool edited = false;
};

/// What a caller will read of a compiled law; the rest is left out of the loop.
struct LawOutputs {
  auto operator<=>(const LawOutputs &) const = default;

  bool cuts = false;
  bool twists = false;
  /// Whether the twists of internal faces count too.
  bool internalTwists = false;
  bool releases = false;
  bool tapes = false;
  bool records = false;
  bool series = false;
};

/// All that a law's code depends on, besides its text.
struct LawSettings {
  int level = 0;
  int64_t kappa = 0;
  oph::CostTable costTable{};
  bool hasRegister = true;
  LawOutputs outputs;
  /// Whether the law has a run's events, and must keep to them.
  bool isAudited = false;
};

/// What another process needs to compile the same law.
struct LawRecipe {
  std::string name, text;
  LawSettings settings;
};

/// A law as machine code for one config.
struct CompiledLaw {
  static llvm::Expected<CompiledLaw>
  compile(const Law &law, const Config &config, const LawOutputs &outputs);
  static llvm::Expected<CompiledLaw> compile(LawRecipe recipe);

  LawRecipe recipe;
  /// Where the law changes the loads, for messages.
  std::string loadWrite;
  oph::LoopInterface interface;
  oph::LoopFunction loop = nullptr;
  /// Keeps `loop` in memory.
  std::shared_ptr<void> code;
};

} // namespace tile::universe

#endif // TILE_UNIVERSE_LAW_H
