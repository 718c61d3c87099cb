#!/usr/bin/env bash
# Has a release write the small study that the tests open: ./run tests/releases/make_study.sh COMMIT
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive --prefix code/ "$1" | tar -x -C "$work"
export PYTHONPATH="$work/code" RRM_SYNC=0

cd "$work"
rrm init study
cd study
cp -r ../code/examples .
# With 32 trials at `paper` scale, e84f0af's load_results refuses a study that has tuned.
sed -i 's/^scale: quick/scale: smoke/
  s/trials: 32/trials: 14/
  s|^  sac: {agent: sac}|&\n  simhash: {agent: ppo, bonus: {name: examples.simhash:SimHash, bits: 6}}|
  s/only_methods: \[ppo, rnd-tru, sac-tru/&, simhash/' params.yaml
snakemake tune --cores 1 --config methods=rnd-tru
snakemake --cores 1
snakemake publish --cores 1
python -c "import rrm; rrm.load_results().drop(columns='directory').to_csv('loaded.csv', index=False)"

# A second study, which leaves every option that it can at the release's default.
mkdir defaults
cp "$here/defaults.yaml" defaults/params.yaml
(cd defaults && python "$here/list_configs.py" >configs.json) || rm -r defaults
python "$here/list_configs.py" >configs.json || rm configs.json

rm -rf .rrm .snakemake report
find . -name __pycache__ -prune -exec rm -r {} +
tar --create --xz --owner 0 --group 0 --file "$here/$1.tar.xz" .
