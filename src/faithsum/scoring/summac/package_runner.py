"""The script that runs in the summac package's environment."""

import json
import sys
from typing import Any

# The name under which the NLI model is registered in the package's `model_map`.
_MODEL_KEY = "chosen"


def _build_conv_scorer(layer: dict[str, Any], options: dict[str, Any]) -> Any:
    import torch
    from summac.model_summac import SummaCConv

    conv_scorer = SummaCConv(models=[_MODEL_KEY], bins="percentile", nli_labels="e", agg="mean", **options)
    if layer["file"]:
        conv_scorer.load_state_dict(torch.load(layer["file"], map_location="cpu", weights_only=True))
    else:
        state_dict = {
            "mlp.weight": [layer["weights"]],
            "mlp.bias": [layer["bias"]],
            "layer_final.weight": [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]],
            "layer_final.bias": [0.0, 0.0],
        }
        conv_scorer.load_state_dict({name: torch.tensor(values) for name, values in state_dict.items()})
    return conv_scorer


def _has_truncated_pair(imager: Any, document: str, summary: str) -> bool:
    pairs = imager.build_chunk_dataset(document, summary)[0]
    lengths = (len(imager.tokenizer(pair["premise"], pair["hypothesis"])["input_ids"]) for pair in pairs)
    return any(length > imager.max_input_length for length in lengths)


def main(config: dict[str, Any]) -> None:
    """Score each line of standard input, and write one line of results to standard output.

    An input line is a JSON list of (document, summary) pairs. An output line has, for each pair, the ZS score, the
    entailment-only ZS score, the Conv score or null, and whether a sentence pair was truncated.

    Args:
        config: `model` (a directory), `label_order`, `layer` and `extra_import_paths`, from `open_package_scorer`.
    """
    response_stream, sys.stdout = sys.stdout, sys.stderr
    sys.path.extend(config["extra_import_paths"])
    # The old transformers would import the parent environment's accelerate, which needs a newer huggingface-hub.
    sys.modules["accelerate"] = None  # type: ignore[assignment]
    import torch
    from summac.model_summac import SummaCZS, model_map

    entailment_index, contradiction_index, _ = config["label_order"]
    model_map[_MODEL_KEY] = {
        "model_card": config["model"],
        "entailment_idx": entailment_index,
        "contradiction_idx": contradiction_index,
    }
    # With the device name "cuda", the package would compute in fp16.
    device = "cuda:0" if torch.cuda.is_available() else "cpu"
    options = {"granularity": "sentence", "device": device, "imager_load_cache": False}
    zs_scorer = SummaCZS(model_name=_MODEL_KEY, **options)
    entailment_scorer = SummaCZS(model_name=_MODEL_KEY, use_con=False, **options)
    conv_scorer = _build_conv_scorer(config["layer"], options) if config["layer"] else None
    if conv_scorer is not None:
        conv_scorer.imagers = [zs_scorer.imager]  # All scores then share one cache of NLI predictions.
    for line in sys.stdin:
        rows = []
        for document, summary in json.loads(line):
            result = zs_scorer.score_one(document, summary)
            row = [result["score"], entailment_scorer.image2score(result["image"])]
            row.append(None if conv_scorer is None else conv_scorer.score([document], [summary])["scores"][0])
            rows.append([*row, _has_truncated_pair(zs_scorer.imager, document, summary)])
        zs_scorer.imager.cache.clear()
        print(json.dumps(rows), file=response_stream, flush=True)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
