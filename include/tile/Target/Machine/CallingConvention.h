//===- CallingConvention.h - How a supervisor calls a kernel ----*- C++ -*-===//
//
// The caller puts the address of the work table in m1 and those of the operands
// in m2 to m9, and runs `call m10, KERNEL`. The kernel returns with no worker
// active. It may change m0 to m9, the workers' registers, the weight registers
// and the floating-point controls, and relies on none of their values.
//
// The memory below lies in the stacks' element, which holds no code:
//
//   kArgumentsBegin   where a kernel leaves addresses for its workers
//   kVariablesBegin   the program's own variables
//   kCallNumberWord   which call the host is making
//   kCallerWord       where a kernel that may fault leaves its return address
//   kStatusBegin      where it copies that address if it does
//   kFramesBegin      pages of spill slots, and after them the work tables
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_MACHINE_CALLINGCONVENTION_H
#define TILE_TARGET_MACHINE_CALLINGCONVENTION_H

#include "tile/Target/Machine/Machine.h"

namespace tile::abi {

constexpr int kWorkTableRegister = 1;
constexpr int kFirstOperandRegister = 2;
constexpr int kMaxOperands = 8;
constexpr int kLinkRegister = 10;
/// Always holds kArgumentsBegin.
constexpr int kStackRegister = 11;

/// Worker n finds kFirstWorkerBase + n * kWorkerBaseStride in m12.
constexpr uint32_t kFirstWorkerBase = 0x580E0;
constexpr uint32_t kWorkerBaseStride = 0x100;

constexpr uint32_t kArgumentsBegin = kRuntimeStateEnd;
constexpr uint32_t kVariablesBegin = kArgumentsBegin + 4 * kMaxOperands;
/// When the program starts, this holds the number of the entry point to run.
constexpr uint32_t kCallNumberWord = kVariablesBegin + 20;
/// No kernel branches on data. A worker reports by storing the caller word
/// again, some words further on: by its FP_STS, or by one of the offsets below.
/// The first four such words mean nothing, and the rest are the status.
constexpr uint32_t kCallerWord = kVariablesBegin + 24;
constexpr int kOverflowOffset = 4, kAssertionOffset = 8;
constexpr uint32_t kStatusBegin = kCallerWord + 4 * kOverflowOffset;
constexpr uint32_t kFramesBegin = kVariablesBegin + 64;
/// A page has kWorkerBaseStride bytes for each worker, so m12 finds its share.
constexpr uint32_t kFramePageBytes = kNumWorkers * kWorkerBaseStride;
constexpr int kMaxFramePages = 8;

} // namespace tile::abi

#endif // TILE_TARGET_MACHINE_CALLINGCONVENTION_H
