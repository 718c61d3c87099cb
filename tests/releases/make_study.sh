#!/usr/bin/env bash
# Has a release write the small study that the tests open: ./run tests/releases/make_study.sh COMMIT
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive --prefix code/ "$1" | tar -x -C "$work"
export PYTHONPATH="$work/code"

cd "$work"
rrm init study
cd study
cp -r ../code/examples .
sed -i 's/^scale: quick/scale: smoke/
  s|^  sac: {agent: sac}|&\n  simhash: {agent: ppo, bonus: {name: examples.simhash:SimHash, bits: 6}}|
  s/only_methods: \[ppo, rnd-tru, sac-tru/&, simhash/' params.yaml
snakemake tune --cores 1 --config methods=rnd-tru
snakemake --cores 1
snakemake publish --cores 1
python -c "import rrm; rrm.load_results().drop(columns='directory').to_csv('loaded.csv', index=False)"
rm -rf .rrm .snakemake mlflow.db mlartifacts report examples/__pycache__
tar --create --xz --owner 0 --group 0 --file "$here/$1.tar.xz" .
