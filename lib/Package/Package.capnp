# The .ipuexe container. Fields up to each "Appended" line have the ordinals and
# types of osmarks/ipu-stack's schema. docs/package.md explains them.
@0xda3844dbf49acff3;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("tile::wire");

struct Application {
  schemaVersion @0 :UInt32;
  compilerVersion @1 :Text;
  target @2 :Text;
  tileMemoryBase @3 :UInt32;
  tileMemorySize @4 :UInt32;
  tiles @5 :List(TileImage);
  inputs @6 :List(Binding);
  outputs @7 :List(Binding);
  weights @8 :List(Binding);
  hostExchange @9 :HostExchange;
  entryPoints @10 :List(EntryPoint);
  deviceConfigWrites @11 :List(ConfigWrite);
  profileTiles @12 :List(TilePlan);
  debugSymbols @13 :List(Symbol);
  debugRegions @14 :List(Region);
  # Appended
  checksum @15 :UInt64;
  reserved @16 :AnyPointer;
  debug @17 :DebugInfo;
  recipe @18 :List(RecipeStep);
  passes @19 :BatchPasses;
  # The version of the appended fields.
  formatVersion @20 :UInt32;
  entries @21 :List(Entry);
  state @22 :List(Binding);
  ampFlags @23 :AmpFlags;
}

struct TileImage {
  physicalTile @0 :UInt32;
  entryPoint @1 :UInt32;
  segments @2 :List(Segment);
  commandAddress @3 :UInt32;
  diagnosticAddress @4 :UInt32;
  # Appended
  callSteps @5 :List(UInt32);
  statusAddress @6 :UInt32;
  # All idle tiles have the same segments.
  isIdle @7 :Bool;
}

struct Segment {
  address @0 :UInt32;
  memorySize @1 :UInt32;
  data @2 :Data;
  flags @3 :UInt32;
  # Appended
  kind @4 :Kind;
  routine @5 :Int32 = -1;

  enum Kind {
    data @0;
    runtime @1;
    routine @2;
    program @3;
    rows @4;
    tables @5;
    host @6;
  }
}

struct Binding {
  name @0 :Text;
  dtype @1 :Text;
  shape @2 :List(UInt32);
  slices @3 :List(Slice);
  # Appended
  position @4 :Int32 = -1;
  hostDtype @5 :Text;
  hostShape @6 :List(Int64);
  view @7 :List(ViewStep);
  fp8Scale @8 :Int32;
  layout @9 :Layout;
  members @10 :Int64 = 1;
  indexBound @11 :Int64 = -1;
  fanIn @12 :Int64;
  # In parts, because one blob holds less than 512 MiB.
  data @13 :List(Data);
  # "unsigned" or "complex", or empty.
  numberKind @14 :Text;
  mustBeFinite @15 :Bool;
  isRoundedByModel @16 :Bool;
  # The host tensor's name, if `name` had to differ from it to be unique.
  hostName @17 :Text;
}

struct Slice {
  tile @0 :UInt32;
  tileAddress @1 :UInt32;
  fileOffset @2 :UInt64;
  size @3 :UInt64;
}

struct HostExchange {
  startupMark @0 :UInt32;
  commandPage @1 :UInt32;
  commandOffset @2 :UInt64;
  pages @3 :List(Page);
  attachOrder @4 :List(UInt32);
  calls @5 :List(HostCall);
}

struct Page {
  index @0 :UInt32;
  size @1 :UInt64;
}

struct HostCall {
  name @0 :Text;
  command @1 :UInt32;
  phases @2 :UInt32;
  inputs @3 :List(HostSlice);
  outputs @4 :List(HostSlice);
  invocations @5 :UInt32 = 1;
  inputBatchEnds @6 :List(UInt32);
  outputBatchEnds @7 :List(UInt32);
  # Appended
  kind @8 :Kind;
  number @9 :UInt32;
  inputParts @10 :List(FilePart);
  outputParts @11 :List(FilePart);

  enum Kind {
    run @0;
    initialize @1;
    writeState @2;
    readState @3;
    readStatus @4;
  }
}

struct HostSlice {
  page @0 :UInt32;
  pageOffset @1 :UInt64;
  fileOffset @2 :UInt64;
  size @3 :UInt64;
}

struct EntryPoint {
  name @0 :Text;
  command @1 :UInt32;
  externalSyncs @2 :UInt32;
}

struct ConfigWrite {
  offset @0 :UInt32;
  value @1 :UInt32;
}

struct TilePlan {
  physicalTile @0 :UInt32;
  steps @1 :List(Step);
}

struct Symbol {
  name @0 :Text;
  address @1 :UInt32;
}

struct Region {
  physicalTile @0 :UInt32;
  address @1 :UInt32;
  size @2 :UInt32;
  name @3 :Text;
}

struct Step {
  localIndex @0 :UInt32;
  phase @1 :UInt32;
  epoch @2 :UInt32;
  operation @3 :Text;
  kind @4 :Kind;
  kernel @5 :Text;
  metadata @6 :List(Pair);
  exchangeActivities @7 :List(Activity);
  exchangeEventCycles @8 :UInt32;

  enum Kind {
    exchange @0;
    compute @1;
    synchronization @2;
    idle @3;
  }
}

struct Pair {
  name @0 :Text;
  value @1 :Text;
}

struct Activity {
  kind @0 :Kind;
  startCycle @1 :UInt32;
  endCycle @2 :UInt32;
  fanout @3 :UInt16;
  paired @4 :Bool;

  enum Kind {
    send @0;
    receive @1;
    partnerBusy @2;
  }
}

# The rest is appended, and mirrors include/tile/Package/Package.h.

struct Entry {
  name @0 :Text;
  arguments @1 :List(UInt32);
  results @2 :List(UInt32);
}

struct FilePart {
  kind @0 :Kind;
  index @1 :UInt32;
  offset @2 :UInt64;
  size @3 :UInt64;

  enum Kind {
    number @0;
    input @1;
    output @2;
    weight @3;
    state @4;
    status @5;
    faultFlags @6;
  }
}

struct AmpFlags {
  f16 @0 :List(Int32);
  f8 @1 :List(Int32);
  f32 @2 :List(Int32);
}

struct ViewStep {
  shape @0 :List(Int64);
  union {
    reshape @1 :Void;
    linear @2 :List(LinearIndex);
  }
}

struct LinearIndex {
  offset @0 :Int64;
  coefficients @1 :List(Int64);
}

struct Layout {
  dims @0 :List(Partition);
  order @1 :Order;
  grain @2 :Int32;
  transposed @3 :Bool;
  zeroPadding @4 :Bool;
  first @5 :Int32;
  replicas @6 :List(Int32);
  spread @7 :Bool;

  enum Order {
    rowMajor @0;
    left @1;
    weight @2;
  }
}

struct Partition {
  extents @0 :List(Int64);
  tiles @1 :List(Int32);
  pad @2 :Int64;
}

struct DebugInfo {
  steps @0 :List(StepInfo);
  phases @1 :List(PhaseInfo);
  buffers @2 :List(BufferInfo);
  grids @3 :List(Text);
  routines @4 :List(RoutineInfo);
}

struct RoutineInfo {
  symbol @0 :Text;
  label @1 :Text;
}

struct StepInfo {
  op @0 :Text;
  location @1 :Text;
  fault @2 :Text;
  tensors @3 :List(Text);
  grids @4 :List(Int64);
}

struct PhaseInfo {
  name @0 :Text;
  step @1 :UInt32;
}

struct BufferInfo {
  name @0 :Text;
  location @1 :Text;
  layout @2 :Text;
  firstStep @3 :UInt32;
  lastStep @4 :UInt32;
  extents @5 :List(BufferExtent);
}

struct BufferExtent {
  firstTile @0 :UInt32;
  numTiles @1 :UInt32;
  address @2 :UInt32;
  size @3 :UInt32;
}

struct BatchPasses {
  whole @0 :Int64 = 1;
  part @1 :Int64 = 1;
  arguments @2 :List(Int32);
  results @3 :List(Int32);
}

struct RecipeStep {
  kind @0 :Kind;
  dtype @1 :Text;
  shape @2 :List(Int64);
  operands @3 :List(UInt32);
  text @4 :Text;
  position @5 :Int32 = -1;
  numberKind @6 :Text;
  indexBound @7 :Int64 = -1;
  # In parts, as a binding's is.
  data @8 :List(Data);
  iotaExtents @9 :List(Int64);
  iota @10 :LinearIndex;
  viewSource @11 :List(Int64);
  view @12 :List(ViewStep);
  body @13 :ElementBody;

  enum Kind {
    source @0;
    constant @1;
    iota @2;
    view @3;
    body @4;
    contract @5;
    gather @6;
    assertion @7;
    provide @8;
  }
}

struct ElementBody {
  extents @0 :List(Int64);
  initial @1 :List(ScalarStep);
  steps @2 :List(ScalarStep);
  results @3 :List(UInt32);
}

struct ScalarStep {
  op @0 :Text;
  dtype @1 :Text;
  operands @2 :List(UInt32);
  number @3 :UInt64;
}
