# The scenarios with what a developer's machine may lack: KVM, and upstream's Ubuntu, Talos, programs and images.
name: upstream
on:
  schedule: [{cron: "43 3 * * 1"}]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  scenario:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        scenario: [doctor, two_nodes, releases, addons, high_availability, nightly, repairs, clones, cache, manual, changes, kernels,
                   own_software, own_builds, talos]
        image: [""]
        include:
          - {scenario: enterprise, image: rocky-9}
          - {scenario: enterprise, image: almalinux-9}
          - {scenario: enterprise, image: centos-stream-9}
          - {scenario: enterprise, image: fedora-44}
    steps:
      - uses: actions/checkout@v4
      - name: Check that the runner has KVM
        run: test -c /dev/kvm && grep -qwE 'vmx|svm' /proc/cpuinfo
      - name: Make room for the guests' disks
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
      - name: Let QEMU's user use KVM
        run: |
          echo 'KERNEL=="kvm", MODE="0666"' | sudo tee /etc/udev/rules.d/99-kvm.rules
          sudo udevadm control --reload-rules
          sudo udevadm trigger --name-match=kvm
      - run: make e2e SCENARIO=${{ matrix.scenario }}
        env:
          K8SLAB_UPSTREAM: "1"
          K8SLAB_ENTERPRISE_IMAGE: ${{ matrix.image }}
  # On the runner's own libvirt, as a user's job is.
  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with: {file: configs/examples/nightly.yaml}
      - run: kubectl wait --for=condition=Ready nodes --all --timeout=0s
      - run: k8slab down
  conformance:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    env:
      SONOBUOY: 0.57.3
    steps:
      - uses: actions/checkout@v4
      - name: Describe a cluster with the two workers that the suite needs
        run: |
          echo '{name: conformance, nodes: [{role: control-plane, memory: 3GiB}, {role: worker, count: 2, memory: 4GiB}]}' > conformance.yaml
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
      - uses: ./
        with: {file: conformance.yaml}
      - name: Run upstream's conformance suite
        run: |
          curl --fail --location "https://github.com/vmware-tanzu/sonobuoy/releases/download/v$SONOBUOY/sonobuoy_${SONOBUOY}_linux_amd64.tar.gz" | tar -xz sonobuoy
          ./sonobuoy run --mode certified-conformance --plugin e2e --wait
          ./sonobuoy results "$(./sonobuoy retrieve)" | tee results
          grep -q '^Status: passed' results
