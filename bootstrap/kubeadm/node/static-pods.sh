# shellcheck shell=bash
# Starts a control plane's pods in turn. Started together, they take each other's CPU, give up on the one that they need
# after some seconds, and are then restarted with a growing delay.
declare patience
# shellcheck source=/dev/null
source /etc/k8slab/control-plane.env
manifests=/etc/kubernetes/manifests
# On the same disk, so that a pod which is held when the power goes is still there.
held=/etc/kubernetes/held-manifests
mkdir -p $held

move_pods() { # FROM TO COMPONENT...
  local component
  for component in "${@:3}"; do
    if [ -e "$1/kube-$component.yaml" ]; then mv "$1/kube-$component.yaml" "$2"; fi
  done
}
hold_back() { move_pods $manifests $held "$@"; }
release() { move_pods $held $manifests "$@"; }

ask() { curl --silent --fail --noproxy '*' --max-time 60 "$@"; }

await_api() { # SERVER
  local client=/etc/kubernetes/pki/apiserver-kubelet-client limit=$((SECONDS + patience))
  until ask --insecure --output /dev/null --cert $client.crt --key $client.key "$1/readyz"; do
    if [ $SECONDS -gt $limit ]; then
      tail -qn 4 /var/log/pods/kube-system_{etcd,kube-apiserver}-*/*/*.log || true
      echo "no answer from $1 after $patience seconds" && exit 1
    fi
    sleep 1.5
  done
}

await_own_api() { await_api "https://$(sed -n 's/.*advertise-address.endpoint: //p' $manifests/kube-apiserver.yaml)"; }
