# One directory per conversion.
add_subdirectory(C600ToPackage)
add_subdirectory(LinalgToMid)
add_subdirectory(MidToExchange)
add_subdirectory(MidToVector)
add_subdirectory(ExchangeToC600)
add_subdirectory(OPHToLoops)
add_subdirectory(VectorToWorker)
