//===- CommandLine.cpp - What the main of every tool does -----------------===//

#include "tile/Support/CommandLine.h"

#include "tile/Support/Error.h"
#include "tile/Support/Failures.h"
#include "tile/Support/File.h"
#include "tile/Support/OutputGroup.h"

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace tile;
namespace cl = llvm::cl;

/// Rewrites `--option a.npy b.npy` to the `--option a.npy --option b.npy` that
/// llvm::cl takes.
static SmallVector<const char *>
repeatListOptions(ArrayRef<const char *> arguments, const Tool &tool) {
  SmallVector<const char *> rewritten;
  auto open = tool.listOptions.end();
  for (const char *argument : arguments) {
    StringRef text = argument;
    if (text.starts_with("-") && text != "-")
      open = llvm::find(tool.listOptions, text.split('=').first);
    else if (open != tool.listOptions.end() &&
             StringRef(*open) != rewritten.back() &&
             llvm::is_contained(tool.listExtensions,
                                llvm::sys::path::extension(text).lower()))
      rewritten.push_back(*open);
    rewritten.push_back(argument);
  }
  return rewritten;
}

/// cl::HideUnrelatedOptions would hide them from --help-hidden as well.
static void hideOtherOptions(const Tool &tool) {
  auto &options = cl::getRegisteredOptions();
  for (StringRef name : tool.borrowedOptions)
    options.at(name)->Categories = {&tool.category};
  cl::OptionCategory *generic = options.at("help")->Categories.front();
  for (cl::SubCommand *command : cl::getRegisteredSubcommands())
    for (cl::Option *option : llvm::make_second_range(command->OptionsMap))
      if (option->getOptionHiddenFlag() == cl::NotHidden &&
          !llvm::is_contained({&tool.category, generic},
                              option->Categories.front()))
        option->setHiddenFlag(cl::Hidden);
}

static void printError(StringRef name, StringRef message) {
  llvm::WithColor::error(llvm::errs(), name) << message << '\n';
}

[[noreturn]] static void exitWith(void *name, StringRef message) {
  printError(*static_cast<StringRef *>(name), message);
  llvm::sys::RunInterruptHandlers();
  std::_Exit(EXIT_FAILURE);
}

static void handleLackOfResources(StringRef &name) {
  // A write past `ulimit -f` then fails, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  removeUnfinishedFilesOnSignal();
  llvm::install_bad_alloc_error_handler(
      [](void *name, const char *, bool) { exitWith(name, "out of memory"); },
      &name);
  // MlirOptMain has a pool of LLVM's kind, which cannot do without its threads.
  llvm::install_fatal_error_handler(
      [](void *name, const char *reason, bool) {
        if (StringRef(reason).starts_with("pthread_create failed"))
          exitWith(name, "cannot start a thread; try --mlir-disable-threading");
        llvm::errs() << "LLVM ERROR: " << reason << '\n';
      },
      &name);
}

/// What is left is a summary. A reader such as `head` may have had enough of
/// it, which must not cost the files that are still to get their names.
static llvm::Error flushStandardOutput() {
  std::signal(SIGPIPE, SIG_IGN);
  llvm::outs().flush();
  std::error_code code = llvm::outs().error();
  llvm::outs().clear_error();
  if (code == std::errc::broken_pipe)
    return llvm::Error::success();
  return addContext(llvm::errorCodeToError(code), "standard output");
}

int tile::runTool(int argc, char **argv, const Tool &tool,
                  function_ref<llvm::Error()> run) {
  llvm::InitLLVM init(argc, argv);
  static StringRef name = llvm::sys::path::filename(argv[0]);
  handleLackOfResources(name);

  // LLVM has an option of this name, for its own link-time optimizer.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();
  std::optional<cl::opt<unsigned>> threads;
  if (tool.hasThreads)
    threads.emplace("threads", cl::value_desc("n"), cl::cat(tool.category),
                    cl::desc("Threads to use (one per core)"),
                    cl::sub(cl::SubCommand::getAll()));
  hideOtherOptions(tool);
  cl::SetVersionPrinter([](llvm::raw_ostream &os) {
    os << "Tilestack " TILE_VERSION ", with LLVM " LLVM_VERSION_STRING "\n";
  });
  auto arguments = repeatListOptions({argv, argv + argc}, tool);
  cl::ParseCommandLineOptions(arguments.size(), arguments.data(),
                              tool.overview);

  unsigned numThreads = threads ? threads->getValue() : 0;
  llvm::parallel::strategy = llvm::hardware_concurrency(numThreads);
  llvm::Error error = OutputGroup::run([&](OutputGroup &) {
    llvm::Error error =
        numThreads > kMostThreads
            ? makeError("--threads must be at most {0}", kMostThreads)
            : catchFailures(run);
    return llvm::joinErrors(std::move(error), flushStandardOutput());
  });
  if (!error)
    return EXIT_SUCCESS;
  if (std::string message = toString(std::move(error)); !message.empty())
    printError(name, message);
  return EXIT_FAILURE;
}

llvm::Error tile::makeDiagnosedError() { return llvm::createStringError(""); }

llvm::Error tile::refuseOptions(ArrayRef<const cl::Option *> options,
                                const llvm::Twine &reason) {
  for (const cl::Option *option : options)
    if (option->getNumOccurrences())
      return makeError("--{0} {1}", option->ArgStr, reason.str());
  return llvm::Error::success();
}
