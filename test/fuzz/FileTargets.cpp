//===- FileTargets.cpp - The targets for tensors, rows and machine code ---===//

#include "Fuzz.h"

#include "tile/HostData/TensorFiles.h"
#include "tile/Scheduler/ProblemCompiler.h"
#include "tile/Simulator/Judge.h"
#include "tile/Simulator/Processor/Case.h"
#include "tile/Support/Error.h"
#include "tile/Support/Npz.h"
#include "tile/Target/Machine/ExchangeJson.h"

#include "llvm/Support/Endian.h"

#include <filesystem>
#include <mutex>

using namespace tile;
using namespace tile::fuzz;
using llvm::Error;
using llvm::Expected;

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

/// Touches every element.
static Error useTensor(Expected<HostTensor> tensor) {
  if (!tensor)
    return tensor.takeError();
  require(std::ssize(tensor->bytes) ==
              tensor->size() * getByteSize(tensor->type),
          "a tensor's bytes do not match its shape");
  for (ScalarType type : {ScalarType::F16, ScalarType::F32, ScalarType::I32})
    consumeError(convertTensor(*tensor, type).takeError());
  return Error::success();
}

static Error useArchive(StringRef path) {
  auto archive = TensorArchive::open(path);
  if (!archive)
    return archive.takeError();
  return joinErrors(useTensor((*archive)->read("a")),
                    useTensor((*archive)->read("b")));
}

Error fuzz::fuzzNpy(StringRef input) {
  // Only in libFuzzer's own buffer does ASan see a read just past the end.
  if (Error error = decodeNpy(input).takeError())
    return error;
  return useTensor(readTensor(writeScratch("tensor.npy", input)));
}

Error fuzz::fuzzNpz(StringRef input) {
  return useArchive(writeScratch("tensors.npz", input));
}

Error fuzz::fuzzSafetensors(StringRef input) {
  // An edit of the header has most likely changed its length.
  std::string bytes = input.str();
  if (size_t end = input.rfind("}}"); end != StringRef::npos && end >= 8)
    llvm::support::endian::write32le(bytes.data(), end + 2 - 8);
  return useArchive(writeScratch("tensors.safetensors", bytes));
}

Error fuzz::fuzzShards(StringRef input) {
  static std::once_flag copied;
  std::call_once(copied, [] {
    std::filesystem::copy(getFixture("shards"), getScratch("shards"));
  });
  // The index may name any file, and the fuzzer is to read only its own.
  if (input.contains(".."))
    return skip();
  writeScratch("shards/model.safetensors.index.json", input);
  return useArchive(getScratch("shards"));
}

//===----------------------------------------------------------------------===//
// Problems and rows
//===----------------------------------------------------------------------===//

/// Parses `text`, and checks that what it holds survives printing.
template <typename Parse, typename Print>
static Error checkRoundTrip(StringRef text, Parse parse, Print print) {
  auto value = parse(text);
  if (!value)
    return value.takeError();
  std::string first, second;
  llvm::raw_string_ostream firstStream(first), secondStream(second);
  print(*value, firstStream);
  print(cantFail(parse(first)), secondStream);
  require(first == second, "printing and parsing changed it");
  return Error::success();
}

Error fuzz::fuzzProblem(StringRef input) {
  if (Error error = checkRoundTrip(input, parseProblem, printProblem))
    return error;
  std::string problem = writeScratch("problem.json", input);
  std::string rows = getScratch("rows.json");
  if (Error error = compileProblem({input, problem}, rows, {}))
    return error;
  std::string verdict =
      toString(judgeRowsFile(rows, problem, llvm::nulls()).takeError());
  require(verdict.empty(), "the scheduler's rows are wrong: " + verdict);
  return Error::success();
}

Error fuzz::fuzzRows(StringRef input) {
  auto [problem, rows] = input.split('\f');
  if (Error error = checkRoundTrip(rows, parseRows, printRows))
    return error;
  return judgeRowsFile(writeScratch("rows.json", rows),
                       writeScratch("problem.json", problem), llvm::nulls())
      .takeError();
}

//===----------------------------------------------------------------------===//
// Machine code
//===----------------------------------------------------------------------===//

Error fuzz::fuzzCase(StringRef input) {
  using namespace processor;
  constexpr int64_t kMostCycles = 1 << 16;
  if (Error error = checkRoundTrip(input, parseCase, printCase))
    return error;
  Case call = cantFail(parseCase(input));
  call.limit = std::min(call.limit, kMostCycles);
  Outcome plain = runCase(call, Mode::Plain), fast = runCase(call, Mode::Fast);
  require(fast.cycles == plain.cycles && fast.problem == plain.problem &&
              fast.sram == plain.sram,
          "the fast mode differs from the plain one");
  runCase(call, Mode::TimingOnly);
  return Error::success();
}
