//===- Program.cpp - Calls a compiled model from C ------------------------===//

#include "Guard.h"
#include "Worker.h"
#include "Wrap.h"

#include "tile/Profile/Profile.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/Json.h"

#include "llvm/Support/Path.h"

using namespace tile;
using namespace tile::capi;

static llvm::Error checkIndex(ArrayRef<TensorInfo> infos, size_t index) {
  if (index < infos.size())
    return llvm::Error::success();
  return makeError("index {0} is out of range: there are {1}", index,
                   infos.size());
}

static TileError *describe(ArrayRef<TensorInfo> infos, size_t index,
                           TileTensorInfo *result) {
  return guard([&]() -> llvm::Error {
    if (llvm::Error error = checkIndex(infos, index))
      return error;
    const TensorInfo &info = infos[index];
    *result = {.name = info.name.c_str(),
               .position = info.position ? int64_t{*info.position} : -1,
               .isParameter = info.isParameter,
               .type = wrap(ElementType{info.type, info.kind}),
               .rank = getShapeOfNumbers(info.shape, info.kind).size(),
               .shape = info.shape.data()};
    return llvm::Error::success();
  });
}

/// An upgrade may have to compile, so it is for a worker.
static llvm::Expected<Package> readAnyPackage(StringRef bytes) {
  if (getPackageVersion(bytes).value_or(kPackageVersion) >= kPackageVersion)
    return readPackage(bytes);
  auto answer = runWorker(
      kUpgradeJob, [&](Channel &channel) { channel.send(bytes); }, /*count=*/1);
  return answer ? readPackage(answer->front()) : answer.takeError();
}

TileError *tileProgramLoad(const char *path, TileProgram **program) {
  return guard([&]() -> llvm::Error {
    llvm::Expected<Pipeline> pipeline = readPipelineFile(path, readAnyPackage);
    if (!pipeline)
      return pipeline.takeError();
    auto loaded = LoadedPipeline::load(std::move(*pipeline));
    if (!loaded)
      return addContext(loaded.takeError(), path);
    *program = wrap(loaded->release());
    return llvm::Error::success();
  });
}

TileError *tileProgramSave(const TileProgram *program, const char *path) {
  return guard([&] {
    return writeFile(
        path, [&](llvm::raw_ostream &os) { unwrap(program)->write(os); });
  });
}

void tileProgramDestroy(TileProgram *program) {
  if (!isTornByFork())
    delete unwrap(program);
}

size_t tileProgramGetNumEntries(const TileProgram *program) {
  return unwrap(program)->getEntries().size();
}

const char *tileProgramGetEntryName(const TileProgram *program, size_t index) {
  ArrayRef<EntryPoint> entries = unwrap(program)->getEntries();
  return index < entries.size() ? entries[index].name.c_str() : nullptr;
}

TileError *tileProgramSelectEntry(TileProgram *program, const char *name) {
  return guard([&] { return unwrap(program)->selectEntry(unwrap(name)); });
}

size_t tileProgramGetNumInputs(const TileProgram *program) {
  return unwrap(program)->getInputs().size();
}

size_t tileProgramGetNumResults(const TileProgram *program) {
  return unwrap(program)->getResults().size();
}

TileError *tileProgramDescribeInput(const TileProgram *program, size_t index,
                                    TileTensorInfo *info) {
  return describe(unwrap(program)->getInputs(), index, info);
}

TileError *tileProgramDescribeResult(const TileProgram *program, size_t index,
                                     TileTensorInfo *info) {
  return describe(unwrap(program)->getResults(), index, info);
}

TileError *tileProgramSetInput(TileProgram *program, size_t index,
                               const TileTensor *value) {
  return guard([&]() -> llvm::Error {
    if (llvm::Error error = checkIndex(unwrap(program)->getInputs(), index))
      return error;
    llvm::Expected<HostTensor> tensor = unwrap(*value);
    if (!tensor)
      return tensor.takeError();
    return unwrap(program)
        ->setInput(unwrap(program)->getInputs()[index], *tensor)
        .takeError();
  });
}

TileError *tileProgramCall(TileProgram *program, bool timingOnly,
                           char **report) {
  return guard([&]() -> llvm::Error {
    llvm::Expected<Report> call = unwrap(program)->call({timingOnly});
    if (!call)
      return call.takeError();
    giveText(dumpJson(unwrap(program)->toJson(*call)), report);
    return llvm::Error::success();
  });
}

/// Converts what `read` gives to `type`, and copies it to `data`.
static llvm::Error copyOut(function_ref<llvm::Expected<HostTensor>()> read,
                           TileElementType type, void *data, size_t size) {
  llvm::Expected<ElementType> wanted = unwrap(type);
  if (!wanted)
    return wanted.takeError();
  llvm::Expected<HostTensor> own = read();
  if (!own)
    return own.takeError();
  // The model may have meant its signless integers so.
  if (wanted->kind == NumberKind::Unsigned &&
      canHold(own->type, own->shape, wanted->kind))
    own->kind = NumberKind::Unsigned;
  llvm::Expected<HostTensor> result =
      convertTensor(*own, wanted->scalar, wanted->kind);
  if (!result)
    return result.takeError();
  if (result->bytes.size() != size)
    return makeError("{0} takes {1} bytes, not {2}",
                     describeTensor(result->type, result->shape, result->kind),
                     result->bytes.size(), size);
  llvm::copy(result->bytes, static_cast<uint8_t *>(data));
  return llvm::Error::success();
}

TileError *tileProgramGetResult(const TileProgram *program, size_t index,
                                TileElementType type, void *data, size_t size) {
  return guard([&]() -> llvm::Error {
    if (llvm::Error error = checkIndex(unwrap(program)->getResults(), index))
      return error;
    return copyOut([&] { return unwrap(program)->getResult(index); }, type,
                   data, size);
  });
}

size_t tileProgramGetNumStates(const TileProgram *program) {
  return unwrap(program)->getStates().size();
}

TileError *tileProgramDescribeState(const TileProgram *program, size_t index,
                                    TileTensorInfo *info) {
  return describe(unwrap(program)->getStates(), index, info);
}

TileError *tileProgramGetState(TileProgram *program, size_t index,
                               TileElementType type, void *data, size_t size) {
  return guard([&]() -> llvm::Error {
    if (llvm::Error error = checkIndex(unwrap(program)->getStates(), index))
      return error;
    return copyOut([&] { return unwrap(program)->getState(index); }, type, data,
                   size);
  });
}

TileError *tileProgramSetState(TileProgram *program, size_t index,
                               const TileTensor *value) {
  return guard([&]() -> llvm::Error {
    if (llvm::Error error = checkIndex(unwrap(program)->getStates(), index))
      return error;
    llvm::Expected<HostTensor> tensor = unwrap(*value);
    return tensor ? unwrap(program)->setState(index, *tensor)
                  : tensor.takeError();
  });
}

void tileProgramResetState(TileProgram *program) {
  unwrap(program)->resetState();
}

TileError *tileProgramProfile(TileProgram *program, const char *path,
                              const char *baseline, char **notes) {
  return guard([&]() -> llvm::Error {
    ProfileRequest request{llvm::sys::path::stem(path).str(), path,
                           unwrap(baseline)};
    if (llvm::Error error = request.verify())
      return error;
    llvm::Expected<Report> report =
        unwrap(program)->call({.timingOnly = true}, /*keepsTraces=*/true);
    if (!report)
      return report.takeError();
    std::string text;
    llvm::raw_string_ostream log(text);
    if (llvm::Error error =
            writeProfile(request, unwrap(program)->getLastCalls(), log))
      return error;
    giveText(text, notes);
    return llvm::Error::success();
  });
}
