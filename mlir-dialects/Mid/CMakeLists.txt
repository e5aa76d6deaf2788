set(ir tile/Dialect/Mid/IR)
tile_tablegen_pair(MidBase.td ${ir}/MidDialect dialect -dialect=mid)
tile_tablegen_pair(MidBase.td ${ir}/MidAttributes attrdef -attrdefs-dialect=mid)
tile_tablegen_pair(Mid.td ${ir}/MidOps op)
tile_tablegen_pair(MidFlatOps.td ${ir}/MidFlatOps op)
tile_tablegen_pair(MidOrderingOps.td ${ir}/MidOrderingOps op)
tile_reference(MidReference.td mid.md -gen-dialect-doc -dialect=mid)
tile_tablegen(ModelPasses.td tile/Dialect/Mid/Transforms/ModelPasses.h.inc -gen-pass-decls -name MidModel)
tile_reference(ModelPasses.td mid-model-passes.md -gen-pass-doc)

set(planning tile/Dialect/Mid/Transforms)
tile_tablegen_pair(MidInterfaces.td ${planning}/MidInterfaces op-interface)
tile_tablegen(Planning.td ${planning}/Planning.h.inc -gen-pass-decls -name Planning)
tile_reference(Planning.td mid-planning.md -gen-pass-doc)

tile_tablegen(Ordering.td tile/Dialect/Mid/Transforms/Ordering.h.inc -gen-pass-decls -name Ordering)
tile_reference(Ordering.td mid-ordering.md -gen-pass-doc)

tile_tablegen(Calibration.td tile/Dialect/Mid/Transforms/Calibration.h.inc -gen-pass-decls -name Calibration)
tile_reference(Calibration.td mid-calibration.md -gen-pass-doc)

tile_tablegen(Promotion.td tile/Dialect/Mid/Transforms/Promotion.h.inc -gen-pass-decls -name Promotion)
tile_reference(Promotion.td mid-promotion.md -gen-pass-doc)
