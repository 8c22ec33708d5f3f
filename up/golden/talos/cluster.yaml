name: lab
distro: talos
talos: {version: v1.7.6}
kubernetes: {version: 1.30.3, vip: 10.17.3.9}
networks: [{name: main, cidr: 10.17.3.0/24}]
