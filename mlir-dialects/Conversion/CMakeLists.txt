tile_tablegen(ExchangeToC600.td tile/Conversion/ExchangeToC600/Passes.h.inc -gen-pass-decls -name ExchangeToC600)
tile_reference(ExchangeToC600.td exchange-to-c600.md -gen-pass-doc)
