//===- Fuzz.h - The fuzz targets, and what they share -----------*- C++ -*-===//

#ifndef TILE_TEST_FUZZ_FUZZ_H
#define TILE_TEST_FUZZ_FUZZ_H

#include "tile/Package/Package.h"

#include <random>

namespace tile::fuzz {

//===----------------------------------------------------------------------===//
// Targets
//
// Each gives its input to a reader, and what that accepts to the code that
// trusts the reader. A refusal is returned; only a crash is a finding.
//===----------------------------------------------------------------------===//

/// IR, which must survive printing in both forms, and bytecode.
llvm::Error fuzzSyntax(StringRef input);
/// "// " and a pass pipeline on one line, and then IR to run it on.
llvm::Error fuzzPasses(StringRef input);
llvm::Error fuzzPackage(StringRef input);
llvm::Error fuzzPlan(StringRef input);
llvm::Error fuzzMapping(StringRef input);

llvm::Error fuzzProfile(StringRef input);
llvm::Error fuzzNpy(StringRef input);
llvm::Error fuzzNpz(StringRef input);
llvm::Error fuzzSafetensors(StringRef input);
llvm::Error fuzzProblem(StringRef input);
/// A PROBLEM file, a form feed and a ROWS file.
llvm::Error fuzzRows(StringRef input);
/// A call of machine code, on which the fast and plain modes must agree.
llvm::Error fuzzCase(StringRef input);
/// These take a line that names a file of the fixtures' run, and an array if
/// that is an archive, and then what to put in its place.
llvm::Error fuzzCheckpoint(StringRef input);
llvm::Error fuzzRunDirectory(StringRef input);

//===----------------------------------------------------------------------===//
// Helpers
//===----------------------------------------------------------------------===//

/// Reads a package whatever its checksum.
llvm::Expected<Package> readUnsealedPackage(StringRef bytes);
/// Loads `package`, calls it for a bounded time, and profiles the call.
llvm::Error runPackage(Package package);

/// Keeps this input out of the corpus, whatever it covers.
void discardInput();
/// Crashes, so that libFuzzer keeps the input, unless `condition` holds.
void require(bool condition, const llvm::Twine &what);

/// The path of a file that utils/fuzz/seeds.py made for the targets.
std::string getFixture(StringRef name);
/// A path in this process's own temporary folder.
std::string getScratch(StringRef name);
/// Writes a file there, and returns its path.
std::string writeScratch(StringRef name, StringRef bytes);

using Random = std::minstd_rand;

/// Edits as a hand might: a number, a name, a word or a line.
void mutateText(std::string &text, Random &random);
/// Changes one little-endian field by a little, or to an extreme.
void mutateField(std::string &bytes, Random &random);

} // namespace tile::fuzz

#endif // TILE_TEST_FUZZ_FUZZ_H
