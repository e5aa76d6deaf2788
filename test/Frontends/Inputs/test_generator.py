"""tilestack.TextGenerator on tiny models with random weights."""

import itertools
import unittest

import numpy as np
import tilestack
import torch
import transformers

CONTEXT, CHUNK, VOCABULARY = 22, 8, 61
SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "max_position_embeddings": CONTEXT,
    "initializer_range": 0.3,
    "bos_token_id": None,
    "eos_token_id": None,
}
PROMPT = np.random.default_rng(0).integers(VOCABULARY, size=CONTEXT).tolist()


def make_model(kind, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **(SIZES | settings))
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def make_generator(model, **options):
    return tilestack.TextGenerator(model, chunk=CHUNK, tiles=8, **options)


@torch.no_grad()
def get_logits(model, ids):
    """After each token, without a cache."""
    return model(torch.tensor([ids]), use_cache=False).logits[0].numpy()


class Base(unittest.TestCase):
    def check_greedy(self, model, generator, prompt, count, tolerance=1e-3):
        """Each token is PyTorch's choice, or within `tolerance` of it."""
        ids = generator.generate(prompt, count)
        self.assertEqual(len(ids), count)
        logits = get_logits(model, prompt + ids[:-1])[-count:]
        np.testing.assert_allclose(logits[range(count), ids], logits.max(1), atol=tolerance)
        np.testing.assert_allclose(generator.logits, logits[-1], atol=tolerance)


class LlamaTest(Base):
    @classmethod
    def setUpClass(cls):
        cls.model = make_model("llama", num_key_value_heads=1, tie_word_embeddings=True)
        cls.generator = make_generator(cls.model)

    def test_prompts_of_every_length(self):
        for length in range(1, CONTEXT + 1):
            with self.subTest(length):
                count = min(3, CONTEXT + 1 - length)
                self.check_greedy(self.model, self.generator, PROMPT[-length:], count)

    def test_one_call_fills_the_context(self):
        self.check_greedy(self.model, self.generator, PROMPT[:2], CONTEXT - 1)
        self.assertLess(self.generator.report["host_steps_per_token"], 1)
        self.assertEqual(len(self.generator.generate(torch.tensor([PROMPT[:2]]))), CONTEXT - 1)

    def test_earlier_texts_change_nothing(self):
        def run(prompt):
            return self.generator.generate(prompt, 2), self.generator.logits.tolist()

        run([5])
        fresh = run(PROMPT[:17])
        for earlier, reused in (PROMPT[:10], 8), (PROMPT[:21], 8), (PROMPT[:7] + [0] * 9, 0):
            run(earlier)
            self.assertEqual(run(PROMPT[:17]), fresh)
            self.assertEqual(self.generator.report["reused_tokens"], reused)

    def test_changes_through_the_program_are_noticed(self):
        program = self.generator.program
        for change in (
            program.reset_state,
            lambda: program.state.update({"values.0": program.state["values.0"] + 1}),
            lambda: program.entries["prefill"](np.zeros(CHUNK, int), 0, 0),
        ):
            self.generator.generate(PROMPT[:17], 1)
            change()
            self.check_greedy(self.model, self.generator, PROMPT[:17], 2)

    def test_end_tokens(self):
        ids = self.generator.generate(PROMPT[:3], 12)
        unused = sorted(set(range(VOCABULARY)) - set(ids))
        for end, others in itertools.product({ids[0], ids[7]}, ([], unused[:20])):
            expected = ids[: ids.index(end) + 1]
            ends = [*others, end]
            self.assertEqual(self.generator.generate(PROMPT[:3], 12, end_tokens=ends), expected)
            self.assertEqual(self.generator.report["new_tokens"], len(expected))

    def test_streaming(self):
        ids = self.generator.generate(PROMPT[:3], 6)
        self.assertEqual(list(self.generator.stream(PROMPT[:3], 6)), ids)
        stream = self.generator.stream(PROMPT[:3], 6)
        self.assertEqual([next(stream), next(stream)], ids[:2])
        self.assertEqual(self.generator.report["new_tokens"], 2)
        self.generator.generate([1], 1)
        with self.assertRaisesRegex(RuntimeError, "another text"):
            next(stream)

    def test_sampling_follows_the_odds(self):
        logits = get_logits(self.model, PROMPT[:3])[-1]
        for temperature, top_k in (0.7, None), (5, 3):
            odds = np.exp((logits - logits.max()) / temperature)
            odds[np.argsort(-logits)[top_k or VOCABULARY :]] = 0
            options = {"temperature": temperature, "top_k": top_k}
            ids = [self.generator.generate(PROMPT[:3], 1, seed=s, **options)[0] for s in range(300)]
            counts, expected = np.bincount(ids, minlength=VOCABULARY), 300 * odds / odds.sum()
            np.testing.assert_array_less(
                abs(counts - expected), 4 * expected**0.5 + (odds > 0) + 0.5
            )

    def test_sampled_text(self):
        def sample(**options):
            return self.generator.generate(PROMPT[:3], 12, **options)

        ids = sample(temperature=3, top_k=4, seed=1)
        logits = get_logits(self.model, PROMPT[:3] + ids[:-1])[2:]
        ranks = (logits > logits[range(12), ids][:, None]).sum(1)
        self.assertTrue(0 < ranks.max() < 4, ranks)
        self.assertLess(self.generator.report["host_bytes_per_token"], 4096)
        self.assertEqual(ids, sample(temperature=3, top_k=4, seed=1))
        self.assertNotEqual(ids, sample(temperature=3, top_k=4, seed=2))
        self.assertEqual([sample(top_k=1), sample(temperature=1e-50)], [sample()] * 2)

    def test_report_adds_up_the_calls(self):
        entries = self.generator.program.entries
        self.generator.generate(PROMPT[1:10], 5)
        report = self.generator.report
        self.assertEqual(report["prefill_cycles"], 2 * entries["prefill"].report["cycles"])
        self.assertEqual(4 * report["cycles_per_token"], entries["decode"].report["cycles"])
        self.assertEqual(4 * report["host_bytes_per_token"], entries["decode"].report["host_bytes"])
        self.generator.generate([0], 1)
        self.assertAlmostEqual(
            self.generator.report["cycles_per_token"] / report["cycles_per_token"], 1, delta=0.2
        )

    def test_bad_arguments(self):
        for arguments, options, error, message in (
            (["Hello"], {}, TypeError, "must be token ids"),
            ([[1.5]], {}, TypeError, "must be integers"),
            ([[]], {}, ValueError, "has 0 tokens"),
            ([[[1], [2]]], {}, ValueError, "one sequence"),
            ([[VOCABULARY]], {}, ValueError, "holds 61, but the model has 61 tokens"),
            ([PROMPT + [1]], {}, ValueError, "has 23 tokens"),
            ([PROMPT, 2], {}, ValueError, "room for 1 new ones, not 2"),
            ([[1], -1], {}, ValueError, "max_new_tokens must be at least 0"),
            ([[1]], {"temperature": float("nan")}, ValueError, "temperature must be finite"),
            ([[1]], {"top_k": 0}, ValueError, "top_k must be at least 1"),
            ([[1]], {"seed": 0.5}, TypeError, "seed must be an integer"),
        ):
            with self.subTest(message), self.assertRaisesRegex(error, message):
                self.generator.stream(*arguments, **options)
        self.assertEqual(self.generator.generate([1], 0), [])
        with self.assertRaisesRegex(ValueError, "knows only 22 positions"):
            make_generator(self.model, context=23)
        with self.assertRaisesRegex(TypeError, "not a LlamaModel"):
            make_generator(self.model.model)
        with self.assertRaisesRegex(TypeError, "no option 'tile'"):
            make_generator(self.model, tile=4)
        with self.assertRaisesRegex(tilestack.TilestackError, "keys and values"):
            make_generator(make_model("mamba"))
        with self.assertRaisesRegex(tilestack.TilestackError, "fails with a cache"):
            make_generator(make_model("falcon", alibi=True))
        counting = make_model("llama", num_hidden_layers=1)
        counting.lm_head.calls = torch.nn.Buffer(torch.zeros(()))
        counting.lm_head.register_forward_hook(lambda head, _, y: y + head.calls.add_(1) * 0)
        with self.assertRaisesRegex(tilestack.TilestackError, "changes 'lm_head.calls'"):
            make_generator(counting)
        self.assertEqual(counting.lm_head.calls, 0)
        # Its window is counted from the end of the cache.
        neo = make_model("gpt_neo", attention_types=[[["local"], 2]], window_size=4)
        with self.assertRaisesRegex(tilestack.TilestackError, "other results with a cache"):
            make_generator(neo)


class OtherModelsTest(Base):
    def test_gpt2_in_f16_over_several_calls(self):
        model = make_model("gpt2", max_position_embeddings=80, initializer_range=0.1)
        self.check_greedy(model, make_generator(model, precision="f16"), PROMPT[:9], 70, 0.02)

    def test_three_cards(self):
        model = make_model("llama", num_hidden_layers=6, tie_word_embeddings=True)
        generator = make_generator(model, cards=3)
        self.check_greedy(model, generator, PROMPT[:11], 8)
        self.assertEqual(
            generator.generate(PROMPT[:11], 4, top_k=1), generator.generate(PROMPT[:11], 4)
        )
        # Each has two layers, and only a row of activations passes between them.
        cards = generator.program.entries["decode"].report["cards"]
        self.assertEqual(len(cards), 3)
        self.assertEqual(cards[1]["parameter_bytes"] // (2 * 4 * (4 * 32 * 32 + 3 * 32 * 64)), 1)
        self.assertLess(generator.report["host_bytes_per_token"], 4096)

    def test_rotations_that_depend_on_the_length(self):
        long = {"rope_type": "longrope", "short_factor": [1.5] * 8, "long_factor": [4.0] * 8}
        for kind, rope, settings, limit in (
            ("phi3", long, {"original_max_position_embeddings": 12, "pad_token_id": None}, 12),
            ("llama", {"rope_type": "dynamic", "factor": 2.0}, {}, CONTEXT),
        ):
            model = make_model(kind, rope_parameters=rope, num_hidden_layers=1, **settings)
            # A long text leaves other frequencies in the model.
            get_logits(model, PROMPT * 2)
            generator = make_generator(model)
            self.assertEqual(generator.context, limit)
            self.check_greedy(model, generator, PROMPT[:10], 3)

    def test_bf16_qwen2_with_a_sliding_window(self):
        window = {"use_sliding_window": True, "sliding_window": 5, "max_window_layers": 1}
        model = make_model("qwen2", num_key_value_heads=1, **window).bfloat16()
        generator = make_generator(model)
        self.assertEqual(model.dtype, torch.bfloat16)
        self.check_greedy(model.float(), generator, PROMPT[:11], 8)

    def test_model_that_needs_several_cards(self):
        model = make_model("llama", intermediate_size=1024, tie_word_embeddings=True)
        with self.assertRaisesRegex(tilestack.TilestackError, "does not fit(.|\n)* 2 cards"):
            tilestack.TextGenerator(model, chunk=2, tiles=1)
        generator = tilestack.TextGenerator(model, chunk=2, tiles=1, cards=2)
        self.check_greedy(model, generator, PROMPT[:5], 4)
        greedy = generator.generate(PROMPT[:5], 4)
        self.assertEqual(generator.generate(PROMPT[:5], 4, temperature=1e-6), greedy)


unittest.main()
