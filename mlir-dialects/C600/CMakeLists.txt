set(ir tile/Dialect/C600/IR)
tile_tablegen_pair(C600.td ${ir}/C600Dialect dialect -dialect=c600)
tile_tablegen_pair(C600.td ${ir}/C600Enums enum)
tile_tablegen_pair(C600.td ${ir}/C600Ops op)
tile_reference(C600.td c600.md -gen-dialect-doc -dialect=c600)

tile_tablegen(Passes.td tile/Dialect/C600/Transforms/Passes.h.inc -gen-pass-decls -name C600)
tile_reference(Passes.td c600-passes.md -gen-pass-doc)
