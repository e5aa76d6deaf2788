tile_tablegen(ExchangeToC600.td tile/Conversion/ExchangeToC600/Passes.h.inc -gen-pass-decls -name ExchangeToC600)
tile_reference(ExchangeToC600.td exchange-to-c600.md -gen-pass-doc)
tile_tablegen(LinalgToMid.td tile/Conversion/LinalgToMid/LinalgToMid.h.inc -gen-pass-decls -name LinalgToMid)
tile_reference(LinalgToMid.td linalg-to-mid.md -gen-pass-doc)
