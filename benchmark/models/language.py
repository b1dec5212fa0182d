# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A mixture of experts from transformers."""

import torch
import transformers

from benchmark.models.task import Source, Task


def moe(source: Source) -> Task:
    batch, length = source.size((4, 1024), (2, 16))
    config = transformers.MixtralConfig(
        vocab_size=source.size(32_000, 128),
        hidden_size=source.size(1024, 32),
        intermediate_size=source.size(1024, 32),
        num_hidden_layers=source.size(2, 1),
        num_attention_heads=source.size(16, 2),
        num_key_value_heads=source.size(4, 1),
        num_local_experts=source.size(16, 4),
        num_experts_per_tok=source.size(4, 2),
        use_cache=False,
    )
    with torch.device(source.device):
        module = transformers.MixtralForCausalLM(config).bfloat16().train()
    ids = source.power_law(config.vocab_size, batch * length, 1.0).view(batch, length)
    return Task(
        module,
        (),
        lambda out: out.loss,
        f"Mixtral, top {config.num_experts_per_tok} of {config.num_local_experts} experts, "
        f"{batch} x {length} tokens, bf16",
        keywords={"input_ids": ids, "labels": ids},
    )
