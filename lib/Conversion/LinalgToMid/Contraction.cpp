//===- Contraction.cpp - Finds the matrix product in a sum ----------------===//
//
// A digit of the result along which only one factor varies belongs to the rows
// or the columns, and one along which both do belongs to the batch. So weights
// that a frontend copied across a batch, and convolutions, need no special
// case.
//
//===----------------------------------------------------------------------===//

#include "Stages.h"

using namespace tile;
using namespace tile::importer;

/// With fewer products than this in each sum, a batch of matrix-vector products
/// would be mostly padding.
constexpr int64_t kShortestBatchedSum = 32;

namespace {
/// The digits of the products' positions, sorted by the part that they play.
struct Digits {
  Strides batch, rows, inner, columns;
};

/// The operands of a Gemm, and the view that puts its result in order.
struct Arrangement {
  Node *lhs, *rhs;
  Digits digits;
  Strides resultAccess;
};
} // namespace

static Strides join(std::initializer_list<Strides> parts) {
  Strides whole;
  for (const Strides &part : parts) {
    whole.extents.append(part.extents);
    whole.strides.append(part.strides);
  }
  return whole;
}

/// Where each element of the Gemm's result lies among the sums.
static Strides getSumPositions(const Digits &digits) {
  Strides positions = join({digits.batch, digits.rows, digits.columns});
  for (int64_t &stride : positions.strides)
    stride /= digits.inner.size();
  return positions;
}

static Strides invert(const Strides &permutation) {
  Index places = permutation.getBoundaries();
  auto order = llvm::to_vector(llvm::seq(places.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return permutation.strides[a] > permutation.strides[b];
  });
  Strides inverse;
  for (size_t dim : order)
    inverse.append(permutation.extents[dim], places[dim]);
  return inverse.coalesce();
}

static Digits sortDigits(Node *lhs, Node *rhs, int64_t width) {
  Boundaries boundaries(lhs->size);
  boundaries.add(width);
  for (Node *factor : {lhs, rhs})
    boundaries.add(factor->access.getBroadcastBoundaries());
  Strides all = Strides::rowMajor(boundaries.getShape());
  Digits digits;
  for (auto [extent, place] : llvm::zip(all.extents, all.strides)) {
    Strides &part = place < width                           ? digits.inner
                    : isUniform(rhs, place, place * extent) ? digits.rows
                    : isUniform(lhs, place, place * extent) ? digits.columns
                                                            : digits.batch;
    part.append(extent, place);
  }
  return digits;
}

static Arrangement arrange(Graph &graph, Node *lhs, Node *rhs, int64_t width) {
  Digits digits = sortDigits(lhs, rhs, width);
  return {graph.view(lhs, join({digits.batch, digits.rows, digits.inner})),
          graph.view(rhs, join({digits.batch, digits.inner, digits.columns})),
          digits, invert(getSumPositions(digits))};
}

/// Counts the operands and results whose elements cannot move in runs.
static int countTransposes(const Arrangement &arrangement) {
  auto scatters = [](const Strides &access) {
    return !access.strides.empty() && access.strides.back() != 1;
  };
  int count = scatters(arrangement.resultAccess);
  for (Node *operand : {arrangement.lhs, arrangement.rhs})
    count += !operand->isParameter && scatters(operand->access);
  return count;
}

static bool isWorthAGemm(const Digits &digits, Spelling spelling) {
  auto [shorter, longer] =
      std::minmax({digits.rows.size(), digits.columns.size()});
  return shorter > 1 || spelling == Spelling::Matmul ||
         (spelling == Spelling::OneOp && longer > 1 &&
          (digits.batch.size() == 1 ||
           digits.inner.size() >= kShortestBatchedSum));
}

Node *importer::buildContraction(Graph &graph, Node *summand, int64_t width,
                                 Node *initial, ScalarType type,
                                 Spelling spelling) {
  auto [op, factors] = graph.decompose(summand);
  if (op != ScalarOp::MulF || factors[0]->kind == Kind::Constant ||
      factors[1]->kind == Kind::Constant)
    return nullptr;
  Arrangement best = arrange(graph, factors[0], factors[1], width);
  if (!isWorthAGemm(best.digits, spelling))
    return nullptr;
  if (spelling != Spelling::Matmul) {
    Arrangement swapped = arrange(graph, factors[1], factors[0], width);
    if (countTransposes(swapped) < countTransposes(best))
      best = swapped;
  }

  const auto &[batch, rows, inner, columns] = best.digits;
  Node *gemm = graph.get(
      {.kind = Kind::Gemm,
       .type = std::max({type, best.lhs->type, best.rhs->type}),
       .size = initial->size,
       .operands = {best.lhs, best.rhs},
       .shape = {batch.size(), rows.size(), inner.size(), columns.size()}});
  Node *sum = graph.binary(ScalarOp::AddF, gemm,
                           graph.view(initial, getSumPositions(best.digits)));
  return graph.view(graph.convert(sum, std::min(type, sum->type)),
                    best.resultAccess);
}
