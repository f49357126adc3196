# /// script
# dependencies = ["gguf", "huggingface-hub", "numpy"]
# ///
"""Download SmolLM2-135M-Instruct (Hugging Face, Apache 2.0) and write it as the GGUF file that llama-server loads."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download


def download(name: str) -> bytes:
    return Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)).read_bytes()


config, tokenizer, chat = (json.loads(download(f"{name}.json")) for name in ("config", "tokenizer", "tokenizer_config"))
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads["q_proj"])
writer.add_head_count_kv(heads["k_proj"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])

vocabulary, special = tokenizer["model"]["vocab"], {each["content"] for each in tokenizer["added_tokens"]}
tokens = sorted(vocabulary, key=vocabulary.get)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_chat_template(chat["chat_template"])

data = download("model.safetensors")
body = 8 + int.from_bytes(data[:8], "little")
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, place in json.loads(data[8:body]).items():
    if name == "__metadata__":
        continue
    start, end = place["data_offsets"]
    # A BF16 is the upper half of a 32-bit float.
    halves = np.frombuffer(data[body + start : body + end], np.uint16)
    weights = (halves.astype(np.uint32) << 16).view(np.float32).reshape(place["shape"])
    if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs the rotary dimensions differently
        weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
    kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
    writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(weights, kind), raw_dtype=kind)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
