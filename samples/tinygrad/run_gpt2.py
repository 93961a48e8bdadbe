"""Continue a prompt with distilgpt2 on tinygrad's OpenCL back end, under its JIT and with a key-value cache.

The prompt and the result are files of int32 tokens. Each step writes the token that it finds likeliest.
"""

import argparse
import os
from array import array
from pathlib import Path

# tinygrad reads its device from the environment while it is imported.
os.environ.setdefault("DEV", "CL")

from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tinygrad import Tensor, TinyJit, UOp, Variable

LAYERS, HEADS, WIDTH, VOCABULARY, CONTEXT = 6, 12, 768, 50257, 256
HEAD_WIDTH = WIDTH // HEADS


class LanguageModel:
    def __init__(self, layers: int) -> None:
        stored = load_file(hf_hub_download("distilbert/distilgpt2", "model.safetensors"))
        self.weights = {
            name.removeprefix("transformer."): Tensor(array).realize()
            for name, array in stored.items()
            if not name.endswith(".attn.bias") and (".h." not in name or int(name.split(".")[2]) < layers)
        }
        self.caches = [
            Tensor.zeros(2, CONTEXT, HEADS, HEAD_WIDTH).contiguous().realize() for _ in range(layers)
        ]

    def dense(self, x: Tensor, name: str) -> Tensor:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def normalize(self, x: Tensor, name: str) -> Tensor:
        return x.layernorm() * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def attend(self, x: Tensor, layer: int, position: UOp | int) -> Tensor:
        count, cache = x.shape[0], self.caches[layer]
        parts = self.dense(x, f"h.{layer}.attn.c_attn").reshape(count, 3, HEADS, HEAD_WIDTH).transpose(0, 1)
        cache[:, position : position + count].assign(parts[1:]).realize()
        query, keys, values = (
            part.transpose(0, 1)
            for part in (parts[0], cache[0, : position + count], cache[1, : position + count])
        )
        mixed = query.scaled_dot_product_attention(keys, values, is_causal=bool(count > 1))
        return self.dense(mixed.transpose(0, 1).reshape(count, WIDTH), f"h.{layer}.attn.c_proj")

    def __call__(self, tokens: Tensor | UOp, position: UOp | int) -> Tensor:
        table = self.weights["wte.weight"]
        x = table[tokens] if isinstance(tokens, Tensor) else table.shrink(((tokens, tokens + 1), None))
        x = x + self.weights["wpe.weight"].shrink(((position, position + x.shape[0]), None))
        for layer in range(len(self.caches)):
            x = x + self.attend(self.normalize(x, f"h.{layer}.ln_1"), layer, position)
            hidden = self.dense(self.normalize(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc").gelu()
            x = (x + self.dense(hidden, f"h.{layer}.mlp.c_proj")).contiguous()
        return (self.normalize(x[-1], "ln_f") @ table.T).argmax().realize()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "--steps", type=int, default=20, help=f"at most {CONTEXT}, less a prompt that is read at once"
    )
    parser.add_argument("--prefill", action="store_true", help="read the whole prompt in the first step")
    parser.add_argument("--layers", type=int, default=LAYERS, choices=range(1, LAYERS + 1))
    arguments = parser.parse_args()

    prompt = array("i", arguments.prompt.read_bytes()).tolist()
    model = LanguageModel(arguments.layers)
    step = TinyJit(model.__call__)
    results = array("i", [int(model(Tensor(prompt), 0).item())] if arguments.prefill else [])
    position = len(prompt) if arguments.prefill else 0
    while len(results) < arguments.steps:
        token = prompt[position] if position < len(prompt) else results[-1]
        numbers = (
            Variable("token", 0, VOCABULARY - 1).bind(token),
            Variable("position", 0, CONTEXT - 1).bind(position),
        )
        results.append(int(step(*numbers).item()))
        position += 1
    arguments.output.write_bytes(results.tobytes())


if __name__ == "__main__":
    main()
