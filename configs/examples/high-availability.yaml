# Three control planes behind a VIP, which moves to another when its holder fails.
name: ha
kubernetes:
  vip: 10.17.4.9        # chosen for you if left out
  vipHolder: kube-vip   # or keepalived
networks: [{name: main, cidr: 10.17.4.0/24}]
nodes:
  - {role: control-plane, count: 3}
  - {role: worker, count: 2}
