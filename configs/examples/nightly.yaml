# For a CI job: k8slab run nightly.yaml --name "e2e-$JOB_ID" -- make e2e
name: nightly
# Every job but the first gets it in seconds.
cache: true
# If the job is killed, `k8slab gc` removes the cluster after this at the latest.
ttl: 6h
# Nothing in it must outlive a crash, so nothing waits for the disk.
disposable: true
nodes:
  - {role: control-plane, memory: 4GiB}
  - {role: worker, count: 2}
