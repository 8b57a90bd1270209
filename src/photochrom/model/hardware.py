"""The precision in which PyTorch computes on each device."""

import os

import torch


def mixed_precision(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    """A context in which products are computed in `dtype`."""
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "cpu":
        # oneDNN does the products, so a cap on its instructions counts as their absence.
        cap = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
        allowed = any(word in cap for word in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
        native = allowed and torch.cpu._is_avx512_bf16_supported()
    else:
        native = False
    return torch.bfloat16 if native else torch.float32
