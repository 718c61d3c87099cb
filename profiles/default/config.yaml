# Always applied. Keep these keys out of the other profiles, which this one would override.
rerun-triggers: [mtime] # paths carry hashes, so no other trigger has anything to add
rerun-incomplete: true
keep-going: true
scheduler: greedy
quiet: [reason, host]
