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
/// The same, for kernels that are then assembled.
llvm::Error fuzzKernel(StringRef input);
llvm::Error fuzzPackage(StringRef input);
llvm::Error fuzzPlan(StringRef input);
llvm::Error fuzzMapping(StringRef input);
llvm::Error fuzzAmpFlags(StringRef input);

llvm::Error fuzzProfile(StringRef input);
/// A line that names the fixtures' cards, and a pipeline.json for them; or an
/// empty line and a whole archive.
llvm::Error fuzzPipeline(StringRef input);
/// A line with "input", "output" or "status", and that file of a call.
llvm::Error fuzzHostFile(StringRef input);
/// A line for each compile option, with its name and its value.
llvm::Error fuzzWorkerRequest(StringRef input);

llvm::Error fuzzNpy(StringRef input);
llvm::Error fuzzNpz(StringRef input);
llvm::Error fuzzSafetensors(StringRef input);
/// An index of the fixtures' shards.
llvm::Error fuzzShards(StringRef input);
llvm::Error fuzzProblem(StringRef input);
/// A PROBLEM file, a form feed and a ROWS file.
llvm::Error fuzzRows(StringRef input);
/// A call of machine code, on which the fast and plain modes must agree.
llvm::Error fuzzCase(StringRef input);

/// A line with "exact", "closed-loop" or "dipoles", and such a law.
llvm::Error fuzzLaw(StringRef input);
/// A line with "run", "dipoles" or "ensemble", and that command's options.
llvm::Error fuzzOptions(StringRef input);
/// These four take an edit of a directory; see EditedRun.h.
llvm::Error fuzzCheckpoint(StringRef input);
llvm::Error fuzzRunDirectory(StringRef input);
llvm::Error fuzzVerify(StringRef input);
llvm::Error fuzzResume(StringRef input);

//===----------------------------------------------------------------------===//
// Helpers
//===----------------------------------------------------------------------===//

/// The copies of the idle image are 97% of a small package, and would draw most
/// mutations. This leaves one, as the last of the other tiles.
void foldIdleTiles(std::string &bytes);
/// Reads a package, folded or not, whatever its checksum.
llvm::Expected<Package> readFoldedPackage(StringRef bytes);
/// Loads `package`, and calls and profiles each entry point for a bounded time.
llvm::Error runPackage(Package package);

/// For valid input that asks for more work than one execution should take.
llvm::Error skip();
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
