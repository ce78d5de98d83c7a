#!/usr/bin/env bash
# Build the sdist, build the wheel from it, and use that in a new environment, away from the checkout.
# The new environment borrows this one's dependencies, but not its protnn.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python -m build --outdir "$work" "$(dirname "$0")/.." >"$work/build.log" 2>&1 || { cat "$work/build.log"; exit 1; }
cd "$work"

packages='import sysconfig; print(sysconfig.get_path("purelib"))'
python -m venv venv
venv/bin/pip install -q --no-deps --no-index ./*.whl
python -c "$packages" >"$(venv/bin/python -c "$packages")/dependencies.pth"

export PROTNN_DATA=$work/none PROTNN_CACHE=$work/cache
venv/bin/python -c 'import pathlib, sys, protnn
home = pathlib.Path(protnn.__file__).parent
assert home.is_relative_to(sys.prefix) and (home / "py.typed").exists(), home
protnn.load("accurate")'
echo MSRKKRLLIVAGLLVALILFGVLAIAVYWGDNSTEPGSDE | venv/bin/protnn predict - | grep -w TM
venv/bin/protnn-train encoder=row_sums model=mlp 'folds=[0]' hydra.run.dir=run >/dev/null
test -s run/report.html
