"""The `tercet` command for a launcher to start. It fails if gloo's threads outlive the command.

Such a thread aborts a finished process, but only if it frees a tensor just as Python shuts down.
Linux alone lists the threads, so elsewhere this is the plain command.
"""

import gc
import sys
from pathlib import Path

if __name__ == "__main__":
    from tercet.__main__ import main

    gc.disable()  # The outcome must not depend on when the collector runs.
    try:
        main()
    except SystemExit as ending:
        if ending.code:
            raise
    threads = [path.read_text().strip() for path in Path("/proc/self/task").glob("*/comm")]
    if left := [name for name in threads if "gloo" in name]:
        sys.exit(f"threads outlived the command: {left}")
