#!/usr/bin/env bash
# Run the tests on the lowest version of each dependency that pyproject.toml allows. Needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
uv venv -q --clear --python 3.11 .venv-oldest
uv pip install -q --python .venv-oldest --resolution lowest-direct -e '.[test,esm]'
.venv-oldest/bin/pytest "$@"
