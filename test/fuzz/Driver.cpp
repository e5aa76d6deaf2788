//===- Driver.cpp - Connects the chosen target to libFuzzer ---------------===//
//
//   tile-fuzz --target=NAME --fixtures=DIR [--strict] [-libFuzzer flags] INPUTS
//
// libFuzzer leaves flags with two dashes alone. With --strict, a refusal is
// fatal.
//
//===----------------------------------------------------------------------===//

#include "Fuzz.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/raw_ostream.h"

/// libFuzzer's own mutations. It installs no header.
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

using namespace tile;
using namespace tile::fuzz;

namespace {
struct Target {
  llvm::StringLiteral name;
  llvm::Error (*run)(StringRef input);
  /// Whether the first line says what to do with the rest, and so must stay.
  bool hasHeading = false;
};
} // namespace

static constexpr Target kTargets[] = {
    {"syntax", fuzzSyntax},
    {"passes", fuzzPasses, true},
    {"kernel", fuzzKernel, true},
    {"package", fuzzPackage},
    // Its seeds are packages of version 1001, which take far longer to read.
    {"upgrade", fuzzPackage},
    {"plan", fuzzPlan},
    {"mapping", fuzzMapping},
    {"amp-flags", fuzzAmpFlags},
    {"profile", fuzzProfile},
    {"pipeline", fuzzPipeline, true},
    {"host-file", fuzzHostFile, true},
    {"worker-request", fuzzWorkerRequest},
    {"npy", fuzzNpy},
    {"npz", fuzzNpz},
    {"safetensors", fuzzSafetensors},
    {"shards", fuzzShards},
    {"problem", fuzzProblem},
    {"rows", fuzzRows},
    {"case", fuzzCase},
    {"law", fuzzLaw, true},
    {"options", fuzzOptions, true},
    {"checkpoint", fuzzCheckpoint, true},
    {"run-directory", fuzzRunDirectory, true},
    {"verify", fuzzVerify, true},
    {"resume", fuzzResume, true}};

static const Target *target = std::end(kTargets);
static std::string fixtures;
static llvm::SmallString<128> scratch;
static bool strict = false, discarded = false;

llvm::Error fuzz::skip() {
  return llvm::createStringError("too large to fuzz");
}

void fuzz::discardInput() { discarded = true; }

void fuzz::require(bool condition, const llvm::Twine &what) {
  if (condition)
    return;
  llvm::errs() << "tile-fuzz: " << what << '\n';
  std::abort();
}

std::string fuzz::getFixture(StringRef name) {
  return (fixtures + "/" + name).str();
}

std::string fuzz::getScratch(StringRef name) {
  return (scratch + "/" + name).str();
}

std::string fuzz::writeScratch(StringRef name, StringRef bytes) {
  std::string path = getScratch(name);
  std::error_code code;
  llvm::raw_fd_ostream file(path, code);
  require(!code, "cannot write " + path);
  file << bytes;
  return path;
}

extern "C" int LLVMFuzzerInitialize(int *argc, char ***argv) {
  for (StringRef flag : ArrayRef(*argv, *argc)) {
    strict |= flag == "--strict";
    if (flag.consume_front("--fixtures="))
      fixtures = flag;
    else if (flag.consume_front("--target="))
      target = std::ranges::find(kTargets, flag, &Target::name);
  }
  if (target == std::end(kTargets)) {
    llvm::errs() << "tile-fuzz: expected --target= and one of "
                 << llvm::join(llvm::map_to_vector(kTargets,
                                                   std::mem_fn(&Target::name)),
                               ", ")
                 << '\n';
    std::exit(1);
  }
  llvm::parallel::strategy = llvm::hardware_concurrency(1);
  require(!llvm::sys::fs::createUniqueDirectory("tile-fuzz", scratch),
          "cannot make a temporary folder");
  std::atexit([] { std::ignore = llvm::sys::fs::remove_directories(scratch); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (llvm::Error error = target->run(llvm::toStringRef({data, size}))) {
    std::string reason = llvm::toString(std::move(error));
    require(!strict, "refused: " + reason);
  }
  return std::exchange(discarded, false) ? -1 : 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  StringRef input = llvm::toStringRef({data, size});
  size_t kept = target->hasHeading ? input.find('\n') + 1 : 0;
  Random random(seed);
  if (kept == size || random() % 8 == 0)
    return kept == maxSize ? size
                           : kept + LLVMFuzzerMutate(data + kept, size - kept,
                                                     maxSize - kept);

  // Binary formats hold text too: headers, names and kernels.
  std::string body = input.drop_front(kept).str();
  if (target->run == fuzzPackage)
    foldIdleTiles(body);
  if (StringRef(body).contains('\0') && random() % 4 != 0)
    mutateField(body, random);
  else
    mutateText(body, random);
  StringRef fitting = StringRef(body).take_front(maxSize - kept);
  llvm::copy(fitting, data + kept);
  return kept + fitting.size();
}
