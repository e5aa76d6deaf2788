//===- Translations.cpp - Translations of packages ------------------------===//

#include "tile/Registration/Translations.h"

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Simulator/RunningRows.h"
#include "tile/Target/Machine/ExchangeJson.h"
#include "tile/Upgrade/Upgrade.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

/// A package is not text, so diagnostics must not quote its lines.
static Location getLocation(MLIRContext *context) {
  return UnknownLoc::get(context);
}

template <typename T>
static FailureOr<T> diagnose(llvm::Expected<T> result,
                             const llvm::MemoryBuffer &file,
                             MLIRContext *context) {
  if (!result)
    return emitError(getLocation(context)) << file.getBufferIdentifier() << ": "
                                           << toString(result.takeError());
  return std::move(*result);
}

static LogicalResult writeModule(ModuleOp module, raw_ostream &os) {
  FailureOr<Package> package = translateToPackage(module);
  if (succeeded(package))
    writePackage(*package, os);
  return package;
}

static OwningOpRef<Operation *> readModule(llvm::SourceMgr &sources,
                                           MLIRContext *context) {
  const auto &file = *sources.getMemoryBuffer(sources.getMainFileID());
  FailureOr<Package> package =
      diagnose(readUpgradedPackage(file.getBuffer()), file, context);
  if (failed(package))
    return nullptr;
  return translateFromPackage(*package, getLocation(context));
}

static LogicalResult
writeRunningRows(const std::shared_ptr<llvm::SourceMgr> &sources,
                 raw_ostream &os, MLIRContext *context) {
  const auto &file = *sources->getMemoryBuffer(sources->getMainFileID());
  FailureOr<Package> package =
      diagnose(readUpgradedPackage(file.getBuffer()), file, context);
  if (failed(package))
    return failure();
  auto phases = diagnose(getRunningRows(*package), file, context);
  if (succeeded(phases))
    printRows(*phases, os);
  return phases;
}

void tile::registerPackageTranslations() {
  TranslateFromMLIRRegistration toPackage(
      "c600-to-package", "Write encoded c600 IR as a package", writeModule,
      [](DialectRegistry &registry) {
        registry.insert<C600Dialect, exchange::ExchangeDialect, mid::MidDialect,
                        arith::ArithDialect, math::MathDialect>();
      });
  TranslateToMLIRRegistration fromPackage(
      "package-to-c600", "Read a package as c600 IR", readModule);
  TranslateRegistration toRows("package-to-rows-json",
                               "Write a package's exchange rows as they run",
                               writeRunningRows);
}
