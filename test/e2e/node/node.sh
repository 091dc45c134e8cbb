#!/bin/bash
# Process 1 of a one-node cluster, in namespaces of its own and in the node's folder. When it ends, the kernel ends the rest.
set -euo pipefail
export PATH=$PWD/bin:$PWD/debs/usr/bin:$PWD/debs/usr/sbin:$PWD/debs/bin:$PWD/debs/sbin:/usr/sbin:/usr/bin:/sbin:/bin
export LD_LIBRARY_PATH=$PWD/debs/usr/lib/$(uname -m)-linux-gnu:$PWD/debs/lib/$(uname -m)-linux-gnu
export HOME=$PWD

# Standard input is a pipe from the test, and closes however the test ends.
exec 3<&0
read -r _ <&3 &

# All that the runtime and the kubelet store goes away with the mount namespace.
for folder in /run /var/lib /var/log /opt; do mount -t tmpfs tmpfs $folder; done
mount --make-rshared /
[ -d "$PWD" ] || { echo "$PWD is under a folder that the node covers: set TMPDIR to another" >&2; exit 1; }
mkdir -p logs /opt/cni /var/lib/node
cp -r debs/usr/lib/cni /opt/cni/bin
cp config/* /var/lib/node
hostname node

# The network has no interface but its own loopback, so nothing leads out. 198.18.0.0/15 is reserved for tests.
ip link set lo up
ip address add 198.18.0.1/32 dev lo
ip route add 198.19.0.0/24 dev lo src 198.18.0.1

daemon() {
  ("$@" >"logs/$1.log" 2>&1 </dev/null || echo "$1 stopped: $(tail -n 5 "logs/$1.log")" >&2) &
}

daemon containerd --config /var/lib/node/containerd.toml --address "$PWD/containerd.sock"
daemon etcd --data-dir /var/lib/etcd --unsafe-no-fsync
daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address 198.18.0.1 \
  --service-cluster-ip-range 198.19.0.0/24 --cert-dir certificates --token-auth-file tokens.csv \
  --authorization-mode RBAC --service-account-issuer https://kubernetes.default.svc \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
  --kubelet-preferred-address-types InternalIP --allow-privileged --feature-gates WatchList=false
# The test reaches the API server through a socket in the folder, which is the only way in.
daemon socat UNIX-LISTEN:api.sock,fork TCP:127.0.0.1:6443

until kubectl --kubeconfig kubeconfig get --raw /readyz >/dev/null 2>&1; do
  [ "$(jobs -r | wc -l)" = 5 ] || exit 1
  sleep 0.5
done
daemon kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 \
  --root-ca-file certificates/apiserver.crt --service-account-private-key-file accounts.key \
  --flex-volume-plugin-dir /var/lib/node/volume-plugins --kube-api-qps 200 --kube-api-burst 200
daemon kube-scheduler --kubeconfig kubeconfig --leader-elect=false --secure-port 0
daemon kube-proxy --kubeconfig kubeconfig --proxy-mode nftables --cluster-cidr 198.18.1.0/24 \
  --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
daemon kubelet --kubeconfig kubeconfig --config /var/lib/node/kubelet.yaml --node-ip 198.18.0.1 \
  --container-runtime-endpoint "unix://$PWD/containerd.sock"

wait -n
