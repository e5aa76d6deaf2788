//===- Program.cpp - Calls a compiled model from C ------------------------===//

#include "Wrap.h"

#include "tile/Profile/Profile.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Upgrade/Upgrade.h"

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
  if (llvm::Error error = checkIndex(infos, index))
    return wrapError(std::move(error));
  const TensorInfo &info = infos[index];
  *result = {.name = info.name.c_str(),
             .position = info.position ? int64_t{*info.position} : -1,
             .isParameter = info.isParameter,
             .type = wrap(ElementType{info.type, info.kind}),
             .rank = getShapeOfNumbers(info.shape, info.kind).size(),
             .shape = info.shape.data()};
  return nullptr;
}

TileError *tileProgramLoad(const char *path, TileProgram **program) {
  llvm::Expected<Package> package = readUpgradedPackageFile(path);
  if (!package)
    return wrapError(package.takeError());
  auto loaded = LoadedProgram::load(std::move(*package));
  if (!loaded)
    return wrapError(addContext(loaded.takeError(), path));
  *program = wrap(loaded->release());
  return nullptr;
}

TileError *tileProgramSave(const TileProgram *program, const char *path) {
  return wrapError(writeFile(path, [&](llvm::raw_ostream &os) {
    writePackage(unwrap(program)->getPackage(), os);
  }));
}

void tileProgramDestroy(TileProgram *program) { delete unwrap(program); }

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
  if (llvm::Error error = checkIndex(unwrap(program)->getInputs(), index))
    return wrapError(std::move(error));
  llvm::Expected<HostTensor> tensor = unwrap(*value);
  if (!tensor)
    return wrapError(tensor.takeError());
  return wrapError(unwrap(program)->setInput(index, *tensor).takeError());
}

TileError *tileProgramCall(TileProgram *program, bool timingOnly,
                           char **report) {
  llvm::Expected<Report> call = unwrap(program)->call({timingOnly});
  if (!call)
    return wrapError(call.takeError());
  giveJson(unwrap(program)->toJson(*call), report);
  return nullptr;
}

TileError *tileProgramGetResult(const TileProgram *program, size_t index,
                                TileElementType type, void *data, size_t size) {
  if (llvm::Error error = checkIndex(unwrap(program)->getResults(), index))
    return wrapError(std::move(error));
  llvm::Expected<ElementType> wanted = unwrap(type);
  if (!wanted)
    return wrapError(wanted.takeError());
  llvm::Expected<HostTensor> own = unwrap(program)->getResult(index);
  if (!own)
    return wrapError(own.takeError());
  // The model may have meant its signless integers so.
  if (wanted->kind == NumberKind::Unsigned &&
      canHold(own->type, own->shape, wanted->kind))
    own->kind = NumberKind::Unsigned;
  llvm::Expected<HostTensor> result =
      convertTensor(*own, wanted->scalar, wanted->kind);
  if (!result)
    return wrapError(result.takeError());
  if (result->bytes.size() != size)
    return wrapError(
        makeError("{0} takes {1} bytes, not {2}",
                  describeTensor(result->type, result->shape, result->kind),
                  result->bytes.size(), size));
  llvm::copy(result->bytes, static_cast<uint8_t *>(data));
  return nullptr;
}

TileError *tileProgramProfile(TileProgram *program, const char *path,
                              const char *baseline, char **notes) {
  ProfileRequest request{llvm::sys::path::stem(path).str(), path,
                         unwrap(baseline)};
  if (llvm::Error error = request.verify())
    return wrapError(std::move(error));
  Trace trace;
  llvm::Expected<Report> report =
      unwrap(program)->call({.timingOnly = true, .trace = &trace});
  if (!report)
    return wrapError(report.takeError());
  std::string text;
  llvm::raw_string_ostream log(text);
  if (llvm::Error error = writeProfile(request, unwrap(program)->getPackage(),
                                       *report, trace, log))
    return wrapError(std::move(error));
  giveText(text, notes);
  return nullptr;
}
