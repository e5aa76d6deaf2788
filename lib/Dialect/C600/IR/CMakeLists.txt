add_tile_library(TileC600Dialect MLIR
  SOURCES
  C600Dialect.cpp
  C600Ops.cpp
  CodeSyntax.cpp
  HostOps.cpp
  HostSyntax.cpp
  ProgramSyntax.cpp
  RowSyntax.cpp
  Syntax.cpp
  Tables.cpp

  LINK
  TileExchangeDialect
  TilePackage
)
