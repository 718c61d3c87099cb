# Always applied. Keep these keys out of the other profiles, which this one would override.
rerun-triggers: [mtime] # paths carry hashes, so no other trigger has anything to add
rerun-incomplete: true
keep-incomplete: true # records appear whole, and a cluster may call a job failed that has finished
keep-going: true
scheduler: greedy
quiet: [reason, host]
