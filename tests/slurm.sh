#!/usr/bin/env bash
# Runs the slurm profile against a real one-node Slurm, with a time limit that the run can't meet.
# The job must time out, resume, and end with the curve of an unbroken run. A job with too
# little memory must say so, and one that is given a GPU must ask JAX for it. About 12 minutes.
#
#   sudo apt-get install --no-install-recommends slurmctld slurmd slurm-client munge iproute2
#   sudo ./run tests/slurm.sh
#
# It needs root for its namespaces, and changes nothing outside them. Remove the packages
# afterwards: with Slurm's client and no controller, every start of Snakemake stalls.
set -euo pipefail

if [ "${1:-}" != inside ]; then
    # The daemons end with the process namespace.
    exec unshare --net --mount --pid --fork --kill-child --mount-proc "$0" inside
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with only 127.0.0.1, address lookup fails

# The executor drops SLURM_CONF before srun, so the config must be at its default place.
mount -t tmpfs none /etc/slurm
mkdir "$work/state" "$work/spool"
cat >/etc/slurm/slurm.conf <<CONFIG
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
MpiDefault=none
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
SlurmdParameters=config_overrides
GresTypes=gpu,shard,mps
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000 Gres=gpu:2,shard:2,mps:100
PartitionName=main Nodes=ALL Default=YES State=UP
CONFIG
# Copies of /dev/null stand in for two cards. Slurm may not name a shard's, so a job looks for it.
mknod "$work/card0" c 1 3
mknod "$work/card1" c 1 3
mkdir "$work/bin"
printf '#!/bin/sh\necho GPU-0, stand-in\n' >"$work/bin/nvidia-smi"
chmod +x "$work/bin/nvidia-smi"
PATH="$work/bin:$PATH"
cat >/etc/slurm/gres.conf <<CONFIG
Name=gpu File=$work/card[0-1]
Name=shard Count=2 File=$work/card0
Name=mps Count=100 File=$work/card1
CONFIG
(umask 077 && head -c 1024 /dev/urandom >"$work/munge.key")
munged --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --log-file "$work/munge.log" --seed-file "$work/munge.seed"
slurmctld
slurmd
timeout 60 sh -c 'until sinfo --noheader | grep -q idle; do sleep 1; done'

rrm init "$work/study"
cd "$work/study"
sed -i 's/^scale: quick/scale: smoke/' params.yaml
echo 'slurm-init-seconds-before-status-checks: 10' >>profiles/slurm/config.yaml

fails_with() { # RESOURCE MESSAGE
    if snakemake --profile profiles/slurm --retries 0 --set-resources "train:$1" \
        --config groups=exploration methods=ppo >"$work/failed.log" 2>&1; then
        echo "A job trained with $1." >&2
        exit 1
    fi
    grep "Failed: .* $2" "$work/failed.log" || { cat "$work/failed.log" && exit 1; }
}
fails_with mem_mb=800 "needs at least .* mem_mb allows 800"
for gpu in gpu=1 gres=gpu:1 gres=shard:1 gres=mps:50; do
    fails_with "$gpu" "A GPU was asked for, and JAX can't use one"
done

snakemake tune --profile profiles/slurm --config methods=ppo
grep clock/ppo tuning/smoke.json
rm -r tuning/smoke.json results

# Slurm looks at time limits twice a minute, so the run is sized for 100 seconds on this machine.
rrm train --env clock --method ppo --steps 3e5 --out "$work/pace"
steps=$(python -c "import json; r = json.load(open('$work/pace/run.json')); print(int(100 * r['steps'] / r['train_seconds']))")
sed -i "s/ppo: {steps: 4096,/ppo: {steps: $steps,/" params.yaml

rrm train --env clock --method ppo --out "$work/unbroken"
sed -i 's/runtime: 240/runtime: 1/' profiles/slurm/config.yaml
snakemake --profile profiles/slurm --config groups=exploration methods=ppo

run=$(echo results/runs/clock/ppo/*)
grep "Time limit exhausted" "$work/slurmctld.log"
grep '"resumed": [1-9]' "$run/run.json"
cmp "$run/curve.csv" "$work/unbroken/curve.csv"
cmp "$run/weights.npz" "$work/unbroken/weights.npz"
test -s report/smoke/index.html
echo "The job timed out, resumed, and ended exactly as the unbroken run."
