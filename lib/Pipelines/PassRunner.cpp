//===- PassRunner.cpp - Runs passes, and times them -----------------------===//

#include "PassRunner.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace tile;

namespace {
/// Adds up the time of each pass, over all the functions that it runs on.
class PassTimer : public PassInstrumentation {
public:
  explicit PassTimer(PassRunner::Seconds &seconds) : seconds(seconds) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    starts[{pass, op}] = Clock::now();
  }
  void runAfterPass(Pass *pass, Operation *op) override {
    // The adaptors that run nested passes have no argument.
    if (!pass->getArgument().empty())
      seconds[pass->getArgument()] += getSecondsSince(starts[{pass, op}]);
  }

private:
  PassRunner::Seconds &seconds;
  DenseMap<std::pair<Pass *, Operation *>, Clock::time_point> starts;
};
} // namespace

LogicalResult PassRunner::run(ModuleOp target,
                              llvm::function_ref<void(OpPassManager &)> build) {
  PassManager manager(target.getContext());
  manager.addInstrumentation(std::make_unique<PassTimer>(seconds));
  build(manager);
  if (options.configure && failed(options.configure(manager)))
    return failure();
  return manager.run(target);
}
