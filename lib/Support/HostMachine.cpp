//===- HostMachine.cpp - The processor that JIT code runs on --------------===//

#include "tile/Support/HostMachine.h"

#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

llvm::Expected<std::unique_ptr<llvm::TargetMachine>> tile::createHostMachine() {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  return host->createTargetMachine();
}
