tile_tablegen(Passes.td tile/Frontend/Passes.h.inc -gen-pass-decls -name Frontend)
tile_reference(Passes.td frontend-passes.md -gen-pass-doc)
