//===- Random.cpp - NumPy's and CPython's random numbers ------------------===//

#include "tile/Universe/Random.h"

#include "Ranks/Threads.h"

#include "tile/Support/Vectorize.h"

#include <bit>
#include <cstring>
#include <numeric>
#include <random>

using namespace tile;
using namespace tile::universe;

constexpr UInt128 multiplier =
    UInt128{0x2360ED051FC65DA4} << 64 | 0x4385DF649FCCF645;

/// Draws are made in batches that stay in the first-level cache.
constexpr int64_t batchSize = 4096;

namespace {

/// The hash of NumPy's SeedSequence.
struct Scrambler {
  uint32_t operator()(uint32_t value) {
    value ^= constant;
    constant *= factor;
    value *= constant;
    return value ^ value >> 16;
  }

  uint32_t constant, factor;
};

} // namespace

Pcg64 Pcg64::fromSeed(UInt128 seed) {
  Scrambler mix{0x43b0d7e5, 0x931e8875}, expand{0x8b51f9dd, 0x58f38ded};
  uint32_t pool[4];
  for (int i = 0; i < 4; ++i)
    pool[i] = mix(static_cast<uint32_t>(seed >> 32 * i));
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      if (i == j)
        continue;
      uint32_t mixed = 0xca01f9dd * pool[j] - 0x4973f715 * mix(pool[i]);
      pool[j] = mixed ^ mixed >> 16;
    }
  }
  auto drawWide = [&] {
    UInt128 wide = 0;
    for (auto [word, shift] : llvm::zip(pool, std::array{64, 96, 0, 32}))
      wide |= UInt128{expand(word)} << shift;
    return wide;
  };
  UInt128 start = drawWide(), increment = 2 * drawWide() + 1;
  return {(increment + start) * multiplier + increment, increment};
}

static uint64_t getOutput(UInt128 state) {
  auto high = static_cast<uint64_t>(state >> 64);
  return std::rotr(high ^ static_cast<uint64_t>(state),
                   static_cast<int>(high >> 58));
}

#ifdef __x86_64__
template <typename Loops>
[[gnu::target("avx512f,avx512dq,avx512bw,avx512vl"), gnu::flatten]]
static auto runWithAvx512(Loops loops) {
  return loops();
}
#endif

static bool hasAvx512() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512vl");
#else
  return false;
#endif
}

/// Calls the copy of `loops` that has this CPU's widest vectors.
template <typename Loops>
static auto runWidest(Loops loops) {
#ifdef __x86_64__
  if (hasAvx512())
    return runWithAvx512(loops);
#endif
  return tile::vectorized(loops);
}

/// So many states take turns, each in a lane of a vector.
constexpr int numLanes = 32;

namespace {

/// Some steps at once multiply the state by `factor`, and add `increments`
/// times the increment.
struct Leap {
  UInt128 factor = 1, increments = 0;
};

} // namespace

/// The leaps of 1 to `numLanes` steps.
constexpr auto leaps = [] {
  std::array<Leap, numLanes> all;
  Leap last;
  for (Leap &leap : all)
    leap = last = {last.factor * multiplier, last.increments * multiplier + 1};
  return all;
}();

/// Makes `numLanes` outputs in each round, and returns the last one's state.
[[gnu::always_inline]] static inline UInt128 drawInLanes(UInt128 state,
                                                         UInt128 increment,
                                                         int64_t rounds,
                                                         uint32_t *values) {
  using Lanes [[gnu::vector_size(8 * numLanes)]] = uint64_t;
  constexpr uint64_t half = UINT32_MAX;
  uint64_t starts[2][numLanes];
  for (int lane = 0; lane < numLanes; ++lane) {
    UInt128 start =
        state * leaps[lane].factor + increment * leaps[lane].increments;
    starts[0][lane] = start >> 64;
    starts[1][lane] = start;
  }
  Lanes high, low;
  std::memcpy(&high, starts[0], sizeof(Lanes));
  std::memcpy(&low, starts[1], sizeof(Lanes));
  UInt128 factor = leaps.back().factor;
  UInt128 term = increment * leaps.back().increments;
  uint64_t factorHigh = factor >> 64, factorLow = factor;
  uint64_t termHigh = term >> 64, termLow = term;
  for (;; values += 2 * numLanes) {
    Lanes mixed = high ^ low, turn = high >> 58;
    Lanes outputs = mixed >> turn | mixed << (-turn & 63);
    std::memcpy(values, &outputs, sizeof(outputs));
    if (--rounds == 0)
      return UInt128{high[numLanes - 1]} << 64 | low[numLanes - 1];

    // The low words' product and sum, by halves, none of which overflows.
    Lanes first = (low & half) * (factorLow & half) + (termLow & half);
    Lanes second =
        (low >> 32) * (factorLow & half) + (first >> 32) + (termLow >> 32);
    Lanes third = (low & half) * (factorLow >> 32) + (second & half);
    Lanes carry =
        (low >> 32) * (factorLow >> 32) + (second >> 32) + (third >> 32);
    high = high * factorLow + low * factorHigh + carry + termHigh;
    low = third << 32 | (first & half);
  }
}

void Pcg64::draw(MutableArrayRef<uint32_t> values) {
  uint32_t *next = values.begin();
  if (!values.empty() && std::exchange(holdsHighHalf, false))
    *next++ = highHalf;
  if (next == values.end())
    return;

  // The last output is left to the loops below, which keep its high half.
  int64_t rounds = (values.end() - next - 1) / (2 * numLanes);
  if (rounds > 1 && hasAvx512()) {
    state =
        runWidest([&] { return drawInLanes(state, increment, rounds, next); });
    next += rounds * 2 * numLanes;
  }

  // Two states that each take double steps hide the multiplier's latency.
  UInt128 even = state, odd = state * multiplier + increment;
  UInt128 doubleIncrement = increment * multiplier + increment;
  for (; values.end() - next > 4; next += 4) {
    even = even * (multiplier * multiplier) + doubleIncrement;
    uint64_t outputs[] = {getOutput(odd), getOutput(even)};
    std::memcpy(next, outputs, sizeof(outputs));
    odd = odd * (multiplier * multiplier) + doubleIncrement;
  }
  state = even;
  while (next != values.end()) {
    state = state * multiplier + increment;
    uint64_t output = getOutput(state);
    highHalf = output >> 32;
    *next++ = static_cast<uint32_t>(output);
    holdsHighHalf = next == values.end();
    if (!holdsHighHalf)
      *next++ = highHalf;
  }
}

/// Returns how many of `draws` give a value below `bound`; the others would
/// bias it.
static uint32_t countAccepted(ArrayRef<uint32_t> draws, uint32_t bound,
                              uint32_t threshold) {
  uint32_t count = 0;
  for (uint32_t value : draws)
    count += value * bound >= threshold;
  return count;
}

/// Turns draws into values below `bound`, and returns how many it has kept.
static size_t scale(MutableArrayRef<uint32_t> draws, uint32_t bound) {
  // Few blocks have a rejected draw, and the others are a vector loop.
  std::array<uint32_t, 64> block;
  uint32_t threshold = -bound % bound, *next = draws.begin();
  for (ArrayRef<uint32_t> rest = draws; !rest.empty();) {
    ArrayRef<uint32_t> part = rest.take_front(block.size());
    rest = rest.drop_front(part.size());
    if (part.size() == block.size()) {
      std::copy_n(part.begin(), block.size(), block.begin());
      if (countAccepted(block, bound, threshold) == block.size()) {
        for (uint64_t value : block)
          *next++ = value * bound >> 32;
        continue;
      }
    }
    for (uint64_t value : part) {
      *next = value * bound >> 32;
      next += static_cast<uint32_t>(value * bound) >= threshold;
    }
  }
  return next - draws.begin();
}

void Pcg64::drawBelow(uint32_t bound, MutableArrayRef<uint32_t> values) {
  while (!values.empty()) {
    MutableArrayRef<uint32_t> batch = values.take_front(batchSize);
    draw(batch);
    values = values.drop_front(runWidest([=] { return scale(batch, bound); }));
  }
}

void Pcg64::appendCoins(MutableArrayRef<uint32_t> values) {
  uint32_t buffer[batchSize];
  while (!values.empty()) {
    auto coins = MutableArrayRef(buffer).take_front(values.size());
    draw(coins);
    runWidest([=] {
      std::transform(coins.begin(), coins.end(), values.begin(), values.begin(),
                     [](uint32_t coin, uint32_t value) {
                       return 2 * value + (coin >> 31);
                     });
    });
    values = values.drop_front(coins.size());
  }
}

void Pcg64::skip(int64_t count) {
  if (count > 0 && std::exchange(holdsHighHalf, false))
    --count;
  // The last output is drawn, as the generator keeps half of it.
  int64_t outputs = std::max<int64_t>(count - 1, 0) / 2;
  UInt128 factor = multiplier, term = increment;
  for (int64_t rest = outputs; rest > 0; rest >>= 1) {
    if (rest & 1)
      state = state * factor + term;
    term *= factor + 1;
    factor *= factor;
  }
  uint32_t last[2];
  draw(MutableArrayRef(last).take_front(count - 2 * outputs));
}

int64_t Pcg64::countKept(uint32_t bound, int64_t count) {
  uint32_t threshold = -bound % bound, kept = 0;
  uint32_t buffer[batchSize];
  for (; count > 0; count -= batchSize) {
    auto batch = MutableArrayRef(buffer).take_front(count);
    draw(batch);
    kept += runWidest([=] { return countAccepted(batch, bound, threshold); });
  }
  return kept;
}

void Pcg64::skipBelow(uint32_t bound, int64_t count) {
  while (count > 0)
    count -= countKept(bound, count);
}

BoundedDraws::BoundedDraws(const Pcg64 &generator, uint32_t bound,
                           int64_t count, int64_t slabSize)
    : generator(generator), bound(bound), slabSize(slabSize) {
  // These slabs leave a value for the last one, even if they keep every draw.
  while (int64_t more = (count - starts.back() - 1) / slabSize) {
    int64_t first = getNumSlabs();
    starts.resize(starts.size() + more);
    forEachTask(more, [&](int64_t i, int) {
      starts[first + i + 1] =
          getGenerator(first + i).countKept(bound, slabSize);
    });
    std::partial_sum(starts.begin() + first, starts.end(),
                     starts.begin() + first);
  }
  starts.push_back(count);
}

Pcg64 BoundedDraws::getGenerator(int64_t slab) const {
  Pcg64 moved = generator;
  moved.skip(slab * slabSize);
  return moved;
}

Pcg64 BoundedDraws::getEnd() const {
  int64_t last = getNumSlabs() - 1;
  Pcg64 end = getGenerator(last);
  end.skipBelow(bound, starts[last + 1] - starts[last]);
  return end;
}

namespace {

/// Gives std::mt19937 the state of the reference code's `init_by_array`.
struct ArraySeed {
  using result_type = uint32_t;

  void generate(uint32_t *words, uint32_t *end) const {
    uint32_t size = end - words, i = 1;
    auto spread = [&] { return words[i - 1] ^ words[i - 1] >> 30; };
    auto advance = [&] {
      if (++i == size) {
        words[0] = words[size - 1];
        i = 1;
      }
    };
    for (words[0] = 19650218; i < size; ++i)
      words[i] = 1812433253 * spread() + i;
    i = 1;
    for (uint32_t round = 0; round < size; ++round, advance()) {
      uint32_t j = round % key.size();
      words[i] = (words[i] ^ spread() * 1664525) + key[j] + j;
    }
    for (uint32_t round = 1; round < size; ++round, advance())
      words[i] = (words[i] ^ spread() * 1566083941) - i;
    words[0] = 0x80000000;
  }

  SmallVector<uint32_t, 4> key;
};

} // namespace

struct PythonRandom::Twister : std::mt19937 {
  using std::mt19937::mt19937;
};

PythonRandom::PythonRandom(UInt128 seed) {
  ArraySeed words;
  do
    words.key.push_back(static_cast<uint32_t>(seed));
  while (seed >>= 32);
  twister = std::make_unique<Twister>(words);
}

PythonRandom::~PythonRandom() = default;

uint32_t PythonRandom::drawBelow(uint32_t bound) {
  while (true)
    if (uint32_t value = (*twister)() >> std::countl_zero(bound); value < bound)
      return value;
}

/// Draws `count` values from `least` to `least + bound - 1`.
static std::vector<int8_t> drawBytes(UInt128 seed, int64_t count, int least,
                                     uint32_t bound) {
  BoundedDraws draws(Pcg64::fromSeed(seed), bound, count, /*slabSize=*/1 << 16);
  std::vector<int8_t> bytes(count);
  forEachTask(draws.getNumSlabs(), [&](int64_t slab, int) {
    int64_t first = draws.getStarts()[slab];
    std::vector<uint32_t> values(draws.getStarts()[slab + 1] - first);
    draws.getGenerator(slab).drawBelow(bound, values);
    llvm::transform(values, &bytes[first],
                    [least](uint32_t value) { return least + value; });
  });
  return bytes;
}

std::vector<int8_t> universe::prepareLoads(const Config &config) {
  if (config.givenLoads)
    return *config.givenLoads;
  int64_t ports = config.getSizes().ports;
  if (!config.canonical)
    return drawBytes(20260909 + config.level, ports, 0, 6);
  PythonRandom generator(config.canonical->seedMagnitude);
  std::vector<int8_t> loads(ports);
  int64_t toPlace = config.canonical->occupied;
  for (int64_t port = 0; port < ports; ++port) {
    loads[port] = generator.drawBelow(ports - port) < toPlace;
    toPlace -= loads[port];
  }
  return loads;
}

std::vector<int8_t> universe::prepareOffsets(const Config &config) {
  if (config.givenOffsets)
    return *config.givenOffsets;
  int64_t count = config.getSizes().glueSeams;
  return config.offsetSeed ? drawBytes(*config.offsetSeed, count, -1, 3)
                           : std::vector<int8_t>(count);
}
