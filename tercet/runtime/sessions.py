"""The one place that imports ONNX Runtime, whose telemetry must be off before it starts."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from tercet.runtime.cores import usable_cores

# This stops the uploads and the device id, unless the user has chosen otherwise.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

if os.environ["ORT_DISABLE_TELEMETRY"] == "1":
    onnxruntime.disable_telemetry_events()  # In case other code has started it already.


CUDA = "CUDAExecutionProvider"


def open_session(graph: Path, gpu: int | None = None) -> Any:
    """On the GPU of this number where the CUDA provider is installed and works, else on the CPU."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    options.log_severity_level = 4  # Its errors are raised too.
    on_gpu = gpu is not None and CUDA in onnxruntime.get_available_providers()
    with redirect_stdout(sys.stderr):  # It prints why it falls back to the CPU.
        session = onnxruntime.InferenceSession(
            graph,
            options,
            providers=[(CUDA, {"device_id": gpu})] * on_gpu + ["CPUExecutionProvider"],
            # On a CPU, the fused operator takes six times as long as the sum and the norm.
            disabled_optimizers=[] if on_gpu else ["SkipLayerNormFusion"],
        )
    session.disable_fallback()  # One failed batch must not move the rest of a job to the CPU.
    return session
