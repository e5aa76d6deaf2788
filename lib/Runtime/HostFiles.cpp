//===- HostFiles.cpp - The packed files that a loader takes ---------------===//

#include "tile/Runtime/HostFiles.h"

#include "FileNames.h"

#include "tile/Support/File.h"
#include "tile/Support/OutputGroup.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using llvm::Error;
using llvm::Expected;

constexpr StringRef kPackageName = "package.ipuexe";

static Error writeBytes(StringRef path, ArrayRef<uint8_t> bytes) {
  return writeFile(
      path, [&](llvm::raw_ostream &os) { os << llvm::toStringRef(bytes); });
}

/// Reads one of `call`'s files, which must have its size.
static Expected<std::unique_ptr<llvm::MemoryBuffer>>
readHostFile(StringRef path, const HostCall &call, const HostFile &file) {
  auto buffer = readFile(path);
  if (buffer && (*buffer)->getBufferSize() != file.getSize())
    return makeError(
        "{0}: it has {1} bytes, but the {2} file of this package's "
        "call '{3}' has {4}",
        path, (*buffer)->getBufferSize(),
        &file == &call.input ? "input" : "output", call.name, file.getSize());
  return buffer;
}

static ArrayRef<uint8_t> getBytes(const llvm::MemoryBuffer &buffer) {
  return llvm::arrayRefFromStringRef(buffer.getBuffer());
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// `word`, as a POSIX shell needs it.
static std::string quote(StringRef word) {
  if (!word.empty() && llvm::all_of(word, [](char letter) {
        return llvm::isAlnum(letter) || StringRef("_.=-").contains(letter);
      }))
    return word.str();
  return "'" + llvm::join(llvm::split(word, '\''), R"('\'')") + "'";
}

namespace {
/// A call, and what the names of its files start with.
struct WrittenCall {
  const HostCall *call;
  std::string stem;
};
} // namespace

static std::string getPassStem(StringRef stem, int64_t pass, int64_t passes) {
  return passes == 1 ? stem.str() : llvm::formatv("{0}.{1}", stem, pass).str();
}

static void printCommands(const Package &package, unsigned entry,
                          ArrayRef<WrittenCall> calls, llvm::raw_ostream &log) {
  int64_t passes = package.passes.getCount();
  std::string results, statuses;
  log << "In that folder, on the card's host:\n";
  for (int64_t pass = 0; pass < passes; ++pass) {
    log << "  ipu-stack host-run " << kPackageName
        << " BOOT.elf c600-init.ipucfg";
    for (const auto &[call, stem] : calls) {
      bool isRun = call->kind == HostCall::Kind::Run;
      std::string own = getPassStem(stem, pass, passes);
      log << " --input "
          << quote(call->name + "=" + (isRun ? own : stem) + ".in");
      if (!isRun && call->output.parts.empty())
        continue;
      log << " --output " << quote(call->name + "=" + own + ".out");
      (isRun ? results : statuses) += " --read-host-file " + own + ".out";
    }
    for (const WrittenCall &written : calls)
      log << ' ' << quote(written.call->name);
    log << '\n';
  }
  log << "Then, with --output or --check:\n  tile-run " << kPackageName;
  if (!package.entries.empty())
    log << ' ' << quote("--entry=" + package.entries[entry].name);
  log << results << statuses << '\n';
}

static Error fillFolder(LoadedProgram &program, StringRef folder,
                        ArrayRef<std::string> sources, llvm::raw_ostream &log) {
  const Package &package = program.getPackage();
  auto write = [&](const llvm::Twine &name, ArrayRef<uint8_t> bytes) -> Error {
    std::string path = (folder + "/" + name).str();
    if (Error error = checkOutputPaths(path, sources))
      return error;
    return writeBytes(path, bytes);
  };

  std::vector<WrittenCall> calls;
  llvm::StringSet<> taken;
  int64_t pass = 0;
  if (Error error = program.listHostCalls(
          [&](const HostCall &call, ArrayRef<uint8_t> input) -> Error {
            if (calls.empty() || calls.back().call != &call)
              calls.push_back({&call, makeStem(call.name, taken)});
            std::string stem = calls.back().stem;
            if (call.kind == HostCall::Kind::Run)
              stem = getPassStem(stem, pass++, package.passes.getCount());
            return write(stem + ".in", input);
          }))
    return error;

  // The copy is in today's format, whichever the package was read from. It may
  // be that very file, if the folder is used again.
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  writePackage(package, os);
  auto present =
      llvm::expectedToOptional(readFile((folder + "/" + kPackageName).str()));
  if (!present || (*present)->getBuffer() != bytes)
    if (Error error = write(kPackageName, llvm::arrayRefFromStringRef(bytes)))
      return error;
  log << "Wrote the package and its input files to " << folder << ".\n";
  printCommands(package, program.getEntry(), calls, log);
  return Error::success();
}

Error tile::writeHostFiles(LoadedProgram &program, StringRef folder,
                           ArrayRef<std::string> sources,
                           llvm::raw_ostream &log) {
  return OutputGroup::run([&](OutputGroup &group) -> Error {
    if (Error error = group.makeFolder(folder))
      return error;
    return fillFolder(program, folder, sources, log);
  });
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

Error tile::readHostFiles(LoadedProgram &program, ArrayRef<std::string> paths) {
  const Package &package = program.getPackage();
  const HostCall *run =
      package.hostExchange.findCall(HostCall::Kind::Run, program.getEntry());
  const HostCall *status =
      package.hostExchange.findCall(HostCall::Kind::ReadStatus);
  size_t passes = package.passes.getCount();
  if (paths.size() != passes && (!status || paths.size() != 2 * passes))
    return makeError(
        "{0} host files were given, but the package needs {1} of '{2}'{3}",
        paths.size(), passes, run->name,
        status ? ", and may have as many of '" + status->name + "'" : "");
  std::vector<std::vector<uint8_t>> outputs, statuses;
  for (StringRef path : paths) {
    bool isRun = outputs.size() < passes;
    const HostCall &call = isRun ? *run : *status;
    auto buffer = readHostFile(path, call, call.output);
    if (!buffer)
      return buffer.takeError();
    (isRun ? outputs : statuses).push_back(getBytes(**buffer).vec());
  }
  return program.takeHostOutputs(std::move(outputs), statuses);
}

//===----------------------------------------------------------------------===//
// Standing in for the loader
//===----------------------------------------------------------------------===//

static Expected<const HostCall *> findCall(const Package &package,
                                           StringRef name) {
  std::vector<std::string> names;
  for (const HostCall &call : package.hostExchange.calls) {
    if (call.name == name)
      return &call;
    names.push_back("'" + call.name + "'");
  }
  return makeError("the package has no call '{0}', but {1}", name,
                   llvm::join(names, ", "));
}

/// The path that each of `arguments` gives a call of `run`.
static Expected<llvm::StringMap<StringRef>>
findPaths(ArrayRef<std::string> arguments, const HostRun &run) {
  llvm::StringMap<StringRef> paths;
  for (StringRef argument : arguments) {
    auto [name, path] = argument.split('=');
    if (path.empty())
      return makeError("expected CALL=FILE, not '{0}'", argument);
    if (!llvm::is_contained(run.calls, name))
      return makeError("'{0}' has a file, but is not called", name);
    if (!paths.try_emplace(name, path).second)
      return makeError("'{0}' has two files for one direction", name);
  }
  return paths;
}

Expected<Report> tile::runHostCalls(const Package &package,
                                    const HostRun &run) {
  llvm::StringMap<StringRef> inputPaths, outputPaths;
  if (Error error = findPaths(run.inputs, run).moveInto(inputPaths))
    return error;
  if (Error error = findPaths(run.outputs, run).moveInto(outputPaths))
    return error;
  std::vector<const HostCall *> calls;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> inputs;
  for (StringRef name : run.calls) {
    if (Error error = findCall(package, name).moveInto(calls.emplace_back()))
      return error;
    const HostCall &call = *calls.back();
    if (!inputPaths.contains(name) && call.input.getSize() > 0)
      return makeError("call '{0}' has no input file", name);
    if (inputPaths.contains(name) && !inputs.contains(name))
      if (Error error = readHostFile(inputPaths[name], call, call.input)
                            .moveInto(inputs[name]))
        return error;
  }

  Expected<Card> card = Card::load(package);
  if (!card)
    return card.takeError();
  llvm::StringMap<std::vector<uint8_t>> outputs;
  for (const HostCall *call : calls) {
    const std::unique_ptr<llvm::MemoryBuffer> &input = inputs[call->name];
    if (Error error =
            card->call(*call, input ? getBytes(*input) : ArrayRef<uint8_t>())
                .moveInto(outputs[call->name]))
      return error;
  }
  for (const auto &[name, path] : outputPaths)
    if (Error error = writeBytes(path, outputs[name]))
      return error;
  return card->getReport();
}
