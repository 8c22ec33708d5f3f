name: k8slab
description: Brings up a Kubernetes cluster on KVM, from the cache if it can, and leaves KUBECONFIG set.
inputs:
  file:
    description: The cluster file.
    default: cluster.yaml
  flags:
    description: More arguments for `k8slab up` that choose the cluster, one on each line, such as --var=workers=2 or --locked.
    default: ""
  package:
    description: The URL or the path of k8slab's .deb. Without one, k8slab is built from this action's source.
    default: ""
outputs:
  from-cache:
    description: Whether the cluster came from the cache.
    value: ${{ steps.up.outputs.from-cache }}
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/action/install"'
      env:
        PACKAGE: ${{ inputs.package }}
    - id: key
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/action/cluster" key'
      env:
        FILE: ${{ inputs.file }}
        FLAGS: ${{ inputs.flags }}
    - id: restore
      if: steps.key.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        key: k8slab-${{ steps.key.outputs.key }}
        path: ${{ runner.temp }}/k8slab-cache
    - id: up
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/action/cluster" up'
      env:
        FILE: ${{ inputs.file }}
        FLAGS: ${{ inputs.flags }}
    - if: steps.key.outputs.key != '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: k8slab-${{ steps.key.outputs.key }}
        path: ${{ runner.temp }}/k8slab-cache
