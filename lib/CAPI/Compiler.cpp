//===- Compiler.cpp - Compiles a model from C -----------------------------===//

#include "tile-c/Compiler.h"

#include "Guard.h"
#include "Worker.h"
#include "Wrap.h"

#include "tile/Pipelines/Compiler.h"
#include "tile/Support/Error.h"

using namespace tile;
using namespace tile::capi;

TileCompileOptions tileGetDefaultCompileOptions() {
  CompileOptions defaults;
  return {.fp8Tolerance = defaults.import.calibration.tolerance,
          .tiles = defaults.plan.planner.tiles};
}

TileError *tileCompile(const char *source, size_t size,
                       const TileCompileOptions *options, TileProgram **program,
                       char **report) {
  return guard([&]() -> llvm::Error {
    for (const TileConstant &constant :
         ArrayRef(options->constants, options->numConstants))
      if (llvm::Error error = unwrap(constant.value).takeError())
        return addContext(std::move(error), constant.key);
    auto ask = [&](Channel &channel) {
      channel.send({source, size});
      sendOptions(channel, *options);
    };
    auto answer = runWorker(kCompileJob, ask, /*count=*/2);
    if (!answer)
      return answer.takeError();
    llvm::Expected<Pipeline> pipeline = readPipeline(answer->back());
    answer->pop_back();
    if (!pipeline)
      return pipeline.takeError();
    auto loaded = LoadedPipeline::load(std::move(*pipeline));
    if (!loaded)
      return loaded.takeError();
    giveText(answer->front(), report);
    *program = wrap(loaded->release());
    return llvm::Error::success();
  });
}
