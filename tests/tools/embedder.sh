#!/bin/bash
# The built-in embedding model (22 MB), in $EXPERIENCE_TEST_TOOLS/models. Needs the tests' Python first on PATH.
set -euo pipefail

python - <<'PYTHON' || echo "The embedding model was not downloaded, so its tests will be skipped." >&2
import os

from experience_engine.providers.builtin_model import Model

Model(os.environ["EXPERIENCE_TEST_TOOLS"] + "/models")
PYTHON
