# One control plane and one worker: kubeadm, Ubuntu 24.04, a free NAT subnet and the built-in CNI.
name: lab
