tile_tablegen(Legalize.td tile/Dialect/Worker/Transforms/Legalize.h.inc -gen-pass-decls -name Legalize)
tile_reference(Legalize.td worker-legalize.md -gen-pass-doc)
