"""Times populations under a lead: a setting that might make a GPU faster.

XLA reads its flags once, so each lead has a process. All compile at once, and are timed in turn.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rrm.config.run import RunConfig
from rrm.training import runtime

DETERMINISTIC = "--xla_gpu_deterministic_ops=true"
UNROLLED = "unrolled GRU"
FLAGS = {
    "defaults": "",
    "command buffers": "--xla_gpu_enable_command_buffer=+WHILE,+CONDITIONAL "
    "--xla_gpu_graph_min_graph_size=1",
    UNROLLED: "",
    "no Triton": "--xla_gpu_enable_triton_gemm=false",
    "deterministic": DETERMINISTIC,
}


class Timing:
    """This starts a lead's process, which compiles and then waits for `results`."""

    def __init__(self, lead: str, device: str, configs: list[RunConfig], widths: list[int]) -> None:
        flags = f"{os.environ.get('XLA_FLAGS', '').replace(DETERMINISTIC, '')} {FLAGS[lead]}"
        job = json.dumps([lead, device, [config.model_dump() for config in configs], widths])
        self.lead = lead
        self.process = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.leads", job],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"XLA_FLAGS": flags.strip()},
        )

    def wait_until_compiled(self) -> None:
        assert self.process.stdout is not None
        self.process.stdout.readline()

    def results(self) -> list[dict[str, Any]]:
        """Return a row for each config, or none if the process failed, which it has then said."""
        printed = self.process.communicate("\n")[0]
        return [] if self.process.returncode else json.loads(printed)


def _time(lead: str, device: str, configs: list[dict[str, Any]], widths: list[int]) -> None:
    if device == "cpu":
        runtime.prepare()
    import jax  # before `prepare`, which would wait for the GPU that the parent holds

    from benchmarks.lanes import Bench
    from rrm.memories import gru

    if lead == UNROLLED:
        scan = jax.lax.scan

        def unrolled_in_the_gru(step: Any, *arguments: Any, **options: Any) -> Any:
            if getattr(step, "__module__", "") == gru.__name__:
                options["unroll"] = 8
            return scan(step, *arguments, **options)

        jax.lax.scan = unrolled_in_the_gru  # type: ignore[assignment]
    chosen = runtime.prepare(device)
    benches = [Bench(RunConfig.model_validate(x), chosen, widths) for x in configs]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for compiled in [x for bench in benches for x in bench.compile_in(pool)]:
            compiled.result()
    print("compiled", flush=True)
    input()
    rows = [
        {"task": bench.config.task, "method": bench.config.method, "repeats": bench.repeats(1)}
        | {str(width): bench.steps_a_second(width) for width in widths}
        for bench in benches
    ]
    print(json.dumps(rows))


if __name__ == "__main__":
    _time(*json.loads(sys.argv[1]))
