# A .capnp profile, with the ordinals and types of osmarks/ipu-stack's schema.
# docs/profile.md says what Tilestack puts in each field.
@0x89a580ca3aeede42;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("tile::wire");

using Step = import "/Package.capnp".Step;

struct Profile {
  schemaVersion @0 :UInt32;
  clockHz @1 :UInt64;
  tiles @2 :List(TileProfile);
}

struct TileProfile {
  physicalTile @0 :UInt32;
  samples @1 :List(Sample);
}

struct Sample {
  step @0 :Step;
  startCycle @1 :UInt32;
  endCycle @2 :UInt32;
}
